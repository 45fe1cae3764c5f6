/* Standard output and error, shared with other ranks. */
#ifndef MPILUA_LAUNCH_OUTPUT_H
#define MPILUA_LAUNCH_OUTPUT_H

#include <stdbool.h>

/* From now on, what goes to `stdout` and `stderr` leaves in whole lines unless it is flushed, with
 * the rank before each if `tag` is set. Call it after MPI has started and before Lua has. */
void output_start(bool tag);

/* Flushes both, and gives the launcher a moment to read them: it drops the rest when a job aborts.
 */
void output_drain(void);

/* For a rank that has failed: keeps the launcher from losing an unfinished line of stdout. */
void output_end_line(void);

/* Drains, and discards what follows, such as MPI's own account of an abort that we have explained.
 */
void output_close(void);

#endif
