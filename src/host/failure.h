/* Ending the job because this rank cannot go on. The other ranks are never told that this one has
 * ended, or their complaints would bury the cause. */
#ifndef MPILUA_HOST_FAILURE_H
#define MPILUA_HOST_FAILURE_H

/* Waits a moment for other ranks that fail too, so that they can finish their output and so that
 * one message serves them all. An empty `message` prints nothing. When this returns, no later
 * failure on any rank is shown, and the caller has a few seconds to clean up. */
void failure_report(int status, const char *message, const char *traceback);

/* Reports, unless this rank already has, and ends the job. */
_Noreturn void failure_end_job(int status, const char *message, const char *traceback);

/* The last resort, for a signal handler. */
_Noreturn void failure_end_job_now(int status);

#endif
