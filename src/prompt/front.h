/* The front end of `mpilua -n N`. No rank has a terminal, so this process, which is no rank, keeps
 * it and reads lines on behalf of rank 0. */
#ifndef MPILUA_PROMPT_FRONT_H
#define MPILUA_PROMPT_FRONT_H

#include "prompt/mpiexec.h"

/* Returns the exit status. */
int front_run(const Launch *launch);

#endif
