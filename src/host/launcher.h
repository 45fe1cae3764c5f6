/* What the environment tells about the launcher that started this process. */
#ifndef MPILUA_HOST_LAUNCHER_H
#define MPILUA_HOST_LAUNCHER_H

#include <stdbool.h>

bool launcher_is_present(void);

/* Under another MPI's launcher, every process would take itself for rank 0 of 1 and do the whole
 * job alone. Returns true, having said so, if that is what happened. */
bool launcher_report_mismatch(void);

/* The first line of what the MPI library says of itself. */
const char *launcher_library_name(void);

#endif
