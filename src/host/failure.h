/* Ending the job because this rank cannot go on. */
#ifndef MPILUA_HOST_FAILURE_H
#define MPILUA_HOST_FAILURE_H

/* Waits a moment for other ranks that fail too, so that they can finish their output and so that
 * one message serves them all; then ends the job. It never tells the others that this rank has
 * ended, or their complaints would bury the cause. An empty `message` prints nothing. */
_Noreturn void failure_end_job(int status, const char *message, const char *traceback);

#endif
