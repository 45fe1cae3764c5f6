/* Signals turned into flags, which can be looked at later or waited for with poll. */
#ifndef MPILUA_LAUNCH_SIGNALS_H
#define MPILUA_LAUNCH_SIGNALS_H

#include <stdbool.h>

/* `interrupts` says whether a blocking system call then fails with EINTR or goes on. */
void signals_catch(int number, bool interrupts);
/* For what cannot wait until the flag of a caught signal is looked at. */
void signals_also_call(int number, void (*handler)(int));
/* Puts back the handlers from before. */
void signals_release(void);

/* Has it arrived since the last take? */
bool signals_take(int number);

/* Waits, for ever if `milliseconds` is negative, until one of the descriptors can be read or a
 * caught signal arrives. Bit i of the result is set if descriptors[i] can; a negative one never
 * can. At most 4. */
unsigned signals_poll(const int *descriptors, int count, int milliseconds);

#endif
