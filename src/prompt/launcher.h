/* The launcher of the MPI that mpilua was built with. */
#ifndef MPILUA_PROMPT_LAUNCHER_H
#define MPILUA_PROMPT_LAUNCHER_H

typedef struct {
  int ranks;
  int argc;
  char **argv; /* argv[0] is not used: the ranks run this very program */
} Job;

/* Replaces this process with the launcher. Returns only after reporting why it could not. */
void launcher_exec(const Job *job);

#endif
