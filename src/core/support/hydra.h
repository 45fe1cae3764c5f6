/* What MPI and MPICH's launcher leave in a rank that could hang a script, or the programs it runs.
 */
#ifndef MPILUA_CORE_SUPPORT_HYDRA_H
#define MPILUA_CORE_SUPPORT_HYDRA_H

/* For whoever starts MPI, before that. */
void hydra_prepare(void);
/* And after. Removes the PMI variables, so read them first. */
void hydra_tidy_up(void);

#endif
