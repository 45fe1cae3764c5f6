/* The launcher that started this process, and starting that of the MPI that we were built with. */
#ifndef MPILUA_LAUNCH_LAUNCHER_H
#define MPILUA_LAUNCH_LAUNCHER_H

#include <stdbool.h>

typedef struct {
  int ranks;
  int argc;
  char **argv; /* argv[0] is not used: the ranks run this very program */
} Launch;

/* Replaces this process with the launcher. Returns only after reporting why it could not. */
void launcher_exec(const Launch *launch);

bool launcher_is_present(void);

/* Under another MPI's launcher, every process would take itself for rank 0 of 1 and do the whole
 * job alone. Returns true, having said so, if that is what happened. */
bool launcher_report_mismatch(void);

/* The first line of what the MPI library says of itself. */
const char *launcher_library_name(void);

#endif
