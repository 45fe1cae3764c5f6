/* Names the task that was running when a rank crashes. */
#ifndef MPILUA_HOST_CRASH_H
#define MPILUA_HOST_CRASH_H

/* Call it once MPI has started, since that may install handlers of its own. They still run. */
void crash_catch(void);

#endif
