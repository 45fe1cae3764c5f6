/* The front end of `mpilua -n N`. No rank has a terminal, so this process, which is no rank, keeps
 * it and reads lines on behalf of rank 0. */
#ifndef MPILUA_LAUNCH_FRONT_END_H
#define MPILUA_LAUNCH_FRONT_END_H

#include "launch/connection.h"
#include "launch/launcher.h"

/* Serves a frame that asks for the terminal, such as FRAME_READ. SIGINT is caught. */
typedef void (*FrameHandler)(int connection, Frame frame, const char *text);

/* Returns the exit status. */
int front_end_run(const Launch *launch, FrameHandler handler);

/* A descriptor that is readable once the job has ended; -1 in a process that is no front end. */
int front_end_link(void);

#endif
