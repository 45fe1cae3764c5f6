/* Takes in what other ranks have sent, and moves all pending transfers along. It never waits and
 * never calls into Lua. */
#ifndef MPILUA_CORE_PROGRESS_H
#define MPILUA_CORE_PROGRESS_H

#include <stdint.h>

/* Goes up whenever a send, a receive or a segment finishes. */
extern uint64_t progress_events;

/* Handles at most one envelope of each family. */
void progress_poll(void);
/* Polls until nothing more happens, within bounds: for calls that look without waiting. */
void progress_drain(void);

#endif
