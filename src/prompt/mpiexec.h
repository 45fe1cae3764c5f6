/* The launcher of the MPI that mpilua was built with. */
#ifndef MPILUA_PROMPT_MPIEXEC_H
#define MPILUA_PROMPT_MPIEXEC_H

typedef struct {
  int ranks;
  int argc;
  char **argv; /* argv[0] is not used: the ranks run this very program */
} Launch;

/* Replaces this process with the launcher. Returns only after reporting why it could not. */
void mpiexec_run(const Launch *launch);

#endif
