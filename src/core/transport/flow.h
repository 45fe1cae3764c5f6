/* Flow control, on the receiver's side. MPI takes in all that is sent to a rank that polls, without
 * bound, so a sender may be only a window ahead of what its receiver has consumed.
 *
 * The receiver grants credit as it consumes. When it waits for something else and leaves a sender's
 * full window untouched, it grants that too: what it waits for may lie behind those messages. It
 * does not while it is at work on older messages, or only waits for a consumer of its own. */
#ifndef MPILUA_CORE_TRANSPORT_FLOW_H
#define MPILUA_CORE_TRANSPORT_FLOW_H

#include "core/transport/envelope.h"

/* Both are for ENVELOPE_MESSAGE alone. The first numbers the arrival, for the second. */
uint64_t flow_arrived(Peer *sender, size_t size);
void flow_consumed(Peer *sender, size_t size, uint64_t arrival);

/* For a rank that is waiting, or has polled in vain. */
void flow_yield(void);

#endif
