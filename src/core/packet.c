#include "core/packet.h"

#include <string.h>

#include "core/comm/scope.h"
#include "core/transport/wait.h"

typedef struct {
  Comm *comm;
  int rank;
  Shipment *shipment;
  Arrival *arrival;
  Absence absence;
} PacketWait;

static size_t size_on_wire(const Ballot *ballot) {
  if (!ballot) return 0;
  return ballot->sum || ballot->maximum ? sizeof *ballot : offsetof(Ballot, sum);
}

void packet_start(Call *call, const Packet *packet, Shipment *shipment) {
  Comm *comm = call->comm;
  Envelope envelope = {.kind = ENVELOPE_PACKET,
                       .flags =
                           ENVELOPE_IS_AWAITED | (packet->confirmed ? ENVELOPE_IS_CONFIRMED : 0),
                       .context = comm->context,
                       .number = comm->sequence,
                       .source = comm->rank,
                       .tag = (int32_t)packet->lane,
                       .note_size = size_on_wire(packet->ballot)};
  shipment_start(shipment, comm->family, comm_peer(comm, packet->rank), envelope, packet->ballot,
                 packet->parcel);
}

/* Knowing of a failure is no reason to stop: only proof that the partner never entered is. */
static bool partner_is_absent(void *context) {
  PacketWait *wait = context;
  scope_notice_interrupt();
  return wait->rank != ANY && presence_is_gone(wait->comm, wait->rank, &wait->absence);
}

static bool is_shipped(void *context) {
  return ((PacketWait *)context)->shipment->outcome != OUTCOME_PENDING;
}

void packet_finish(Call *call, int rank, Shipment *shipment) {
  if (shipment->outcome != OUTCOME_PENDING) return;
  PacketWait wait = {.comm = call->comm, .rank = rank, .shipment = shipment};
  /* After the opening, a partner that is gone has had the parcel, and MPI will soon say so. */
  Wait until = {
      .done = is_shipped, .hopeless = call->is_open ? NULL : partner_is_absent, .context = &wait};
  if (wait_until(&until)) return;
  if (!shipment->is_accepted) shipment_withdraw(shipment);
  wait_until(&(Wait){.done = is_shipped, .context = &wait});
}

void packet_send(Call *call, const Packet *packet) {
  Shipment shipment;
  packet_start(call, packet, &shipment);
  packet_finish(call, packet->rank, &shipment);
}

static bool has_come(void *context) {
  PacketWait *wait = context;
  Link *lane = &wait->comm->packets[wait->rank == ANY ? LANE_DIRECT : LANE_ORDERED];
  for (Link *link = lane->next; link != lane; link = link->next) {
    Arrival *arrival = CONTAINER_OF(link, Arrival, links);
    if (arrival->envelope.number != wait->comm->sequence) continue;
    if (wait->rank != ANY && arrival->envelope.source != wait->rank) continue;
    wait->arrival = arrival;
    return true;
  }
  return false;
}

Ballot packet_absent_ballot(const Absence *absence) {
  return (Ballot){
      .absent = (uint16_t)absence->reason, .culprit = absence->rank, .maximum = absence->scope};
}

Arrival *packet_receive(Call *call, int rank, Ballot *ballot) {
  PacketWait wait = {.comm = call->comm, .rank = rank};
  if (!wait_until(&(Wait){.done = has_come, .hopeless = partner_is_absent, .context = &wait})) {
    if (ballot) *ballot = packet_absent_ballot(&wait.absence);
    return NULL;
  }
  list_remove(wait.arrival->links);
  if (ballot) {
    *ballot = (Ballot){0};
    memcpy(ballot, wait.arrival->note, wait.arrival->envelope.note_size);
  }
  return wait.arrival;
}

Parcel *packet_open(Call *call, Arrival *arrival, const Parcel *landing) {
  if (!arrival || !(arrival->envelope.flags & ENVELOPE_HAS_VALUE)) return NULL;
  arrival_fetch(arrival, landing);
  arrival_wait(arrival);
  if (arrival->outcome == OUTCOME_DONE) return &arrival->parcel;
  call_fail(call, "not enough memory for what rank %d sends", arrival->envelope.source);
  return NULL;
}

void packet_arrived(Comm *comm, Arrival *arrival) {
  if (comm && !comm->closed && arrival->envelope.number + comm->in_collective > comm->sequence)
    list_append(&comm->packets[arrival->envelope.tag], arrival->links);
  else
    arrival_free(arrival, OUTCOME_DROPPED);
}

void packet_drop_until(Comm *comm, uint64_t sequence) {
  for (Link *lane = comm->packets; lane < comm->packets + LANE_COUNT; lane++) {
    for (Link *link = lane->next, *next = NULL; link != lane; link = next) {
      next = link->next;
      Arrival *arrival = CONTAINER_OF(link, Arrival, links);
      if (arrival->envelope.number > sequence) continue;
      list_remove(link);
      arrival_free(arrival, OUTCOME_DROPPED);
    }
  }
}
