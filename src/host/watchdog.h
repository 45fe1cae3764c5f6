/* --timeout. A thread on each rank keeps the time and answers for the rank, whatever that is doing.
 * MPI must have been started with MPI_THREAD_MULTIPLE. */
#ifndef MPILUA_HOST_WATCHDOG_H
#define MPILUA_HOST_WATCHDOG_H

void watchdog_start(double seconds);
void watchdog_begin_call(const char *call, const char *place);
void watchdog_end_call(void);
/* The script has ended. Waiting for the others to end theirs has no time limit. */
void watchdog_end_script(void);
void watchdog_stop(void);

#endif
