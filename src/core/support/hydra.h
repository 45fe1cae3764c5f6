/* What MPI and MPICH's launcher leave in a rank that could hang a script, or the programs it runs.
 */
#ifndef MPILUA_CORE_SUPPORT_HYDRA_H
#define MPILUA_CORE_SUPPORT_HYDRA_H

#include <stdbool.h>

/* Whether the standard input is Hydra's, and not one that a wrapper script has set up. */
bool hydra_serves_input(void);

/* For whoever starts MPI, before that. */
void hydra_prepare(void);
/* And after. Removes the PMI variables, so read them first. */
void hydra_tidy_up(void);

#endif
