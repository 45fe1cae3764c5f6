/* Finding out that a rank will never do what another is waiting for. A rank that has waited for a
 * while asks, so leaving costs nothing however many ranks there are. The answer comes behind all
 * that the rank has sent, which makes it proof.
 *
 * The two questions below are for a rank that waits, to be asked again and again. */
#ifndef MPILUA_CORE_COMM_PRESENCE_H
#define MPILUA_CORE_COMM_PRESENCE_H

#include "core/comm/absence.h"

/* Will that rank, which may be ANY, send and receive no more messages on `comm`? */
bool presence_is_gone(Comm *comm, int rank, Absence *absence);
/* Will it take no part in that collective, for which this rank has needed it since `since`? A rank
 * that has left a scope may yet start it afterwards, unless this one `is_awaited` inside. */
bool presence_is_out(Comm *comm, int rank, uint64_t sequence, double since, bool is_awaited,
                     Absence *absence);

/* Of the times that they said no since the last call, when the stalest evidence was asked for. */
double presence_take_evidence_time(void);

/* Has this rank answer that it has ended, while it waits to let go of a buffer on its way out. */
void presence_set_leaving(bool leaving);

void presence_handle_query(Peer *sender, const Envelope *envelope, size_t size);
void presence_handle_reply(Peer *sender, const Envelope *envelope, size_t size);

#endif
