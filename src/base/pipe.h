/* The pipes through which a launcher takes a rank's output. */
#ifndef MPILUA_BASE_PIPE_H
#define MPILUA_BASE_PIPE_H

/* Returns when the pipe is empty, or after about a second; at once for any other kind of file.
 * Safe in a signal handler. */
void pipe_wait_until_read(int descriptor);

#endif
