/* What the launcher, if there is one, has left in this process: variables, input and descriptors.
 */
#ifndef MPILUA_CORE_SUPPORT_ENVIRONMENT_H
#define MPILUA_CORE_SUPPORT_ENVIRONMENT_H

#include <stdbool.h>

/* First of all: removes what was meant for another process. */
void environment_drop_inherited(void);

/* A Slurm step of one task does not count: like a batch script, it may start ranks itself. */
bool environment_has_launcher(void);

/* Under another MPI's launcher, every process takes itself for rank 0 of 1 and would do the whole
 * job alone. Returns true, having said so after `prefix`, if that is what happened. */
bool environment_report_mismatch(const char *prefix);

/* For whoever starts MPI, before that. */
void environment_prepare(void);
/* And after. Removes variables, so the questions above come first. */
void environment_tidy_up(void);

/* The first line of what the MPI library says of itself. */
const char *environment_library_name(void);

#endif
