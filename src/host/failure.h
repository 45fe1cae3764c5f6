/* Ending the job because this rank cannot go on. The other ranks are never told that this one has
 * ended, or their complaints would bury the cause. */
#ifndef MPILUA_HOST_FAILURE_H
#define MPILUA_HOST_FAILURE_H

#include "prompt/interrupt.h"

/* From now on, this rank flushes its files before another ends the job. Interrupts must be open. */
void failure_listen(void);

/* Waits a moment for other ranks that fail too, so that they can finish their output and so that
 * one message serves them all. An empty `message` prints nothing. When this returns, no later
 * failure on any rank is shown, and the caller has a few seconds to clean up. */
void failure_report(int status, const char *message, const char *traceback);

/* Reports, unless this rank already has, and ends the job. */
_Noreturn void failure_end_job(int status, const char *message, const char *traceback);

/* The same, with a line for each place where ranks were. */
_Noreturn void failure_end_job_with_positions(int status, const char *message, Interrupt interrupt);

/* The last resort, for a signal handler. The first ends this rank a few seconds on, whatever it is
 * stuck in by then. */
void failure_set_deadline(int status);
_Noreturn void failure_end_job_now(int status);

#endif
