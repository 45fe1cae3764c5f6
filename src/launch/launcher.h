/* Starting the launcher of the MPI that we were built with. */
#ifndef MPILUA_LAUNCH_LAUNCHER_H
#define MPILUA_LAUNCH_LAUNCHER_H

typedef struct {
  int ranks;
  int argc;
  char **argv; /* argv[0] is not used: the ranks run this very program */
} Launch;

/* Replaces this process with the launcher. Returns only after reporting why it could not. */
void launcher_exec(const Launch *launch);

#endif
