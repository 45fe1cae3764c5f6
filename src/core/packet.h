/* What the ranks in a collective send each other: a ballot, and perhaps a parcel of any size.
 * Packets in the ordered lane are taken by sender, those in the direct lane as they come. */
#ifndef MPILUA_CORE_PACKET_H
#define MPILUA_CORE_PACKET_H

#include "core/call.h"

typedef struct {
  Lane lane;
  int rank;
  const Ballot *ballot; /* optional */
  const Parcel *parcel; /* optional */
  bool confirmed;       /* envelope_flush is to wait until it has arrived */
} Packet;

void packet_start(Call *call, const Packet *packet, Shipment *shipment);
/* Waits until the parcel has been taken or refused, or its receiver is known to be absent. */
void packet_finish(Call *call, int rank, Shipment *shipment);
void packet_send(Call *call, const Packet *packet);

/* From that rank in the ordered lane; from ANY, in the direct lane. If the rank is absent, returns
 * NULL, and a ballot that says so. `ballot` is optional once the opening has succeeded. */
Arrival *packet_receive(Call *call, int rank, Ballot *ballot);
/* Gets the packet's parcel. NULL if it has none, or, after call_fail, if there is no room. */
Parcel *packet_open(Call *call, Arrival *arrival, const Parcel *landing);

Ballot packet_absent_ballot(const Absence *absence);

/* `comm` is NULL if it is unknown here. */
void packet_arrived(Comm *comm, Arrival *arrival);
/* Drops the packets of the collectives up to that one. */
void packet_drop_until(Comm *comm, uint64_t sequence);

#endif
