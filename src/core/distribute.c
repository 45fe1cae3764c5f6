#include "core/distribute.h"

#include <stdlib.h>

#include "core/manifest.h"
#include "core/packet.h"
#include "core/support/fatal.h"

/* The parcels that go straight to their ranks. */
typedef struct {
  Call *call;
  Receiver *receiver;
  Shipment *shipments;
  size_t count;
  Parcel *own;
  bool confirmed;
} Dispatch;

static bool rides(const Call *call, const Parcel *parcel) {
  return manifest_not_needed(parcel, call->comm->family->ride_limit);
}

static Dispatch dispatch_begin(Call *call, Receiver *receiver, size_t most) {
  Shipment *shipments = malloc((most ? most : 1) * sizeof(Shipment));
  fatal_check_memory(shipments);
  return (Dispatch){.call = call, .receiver = receiver, .shipments = shipments};
}

static void dispatch_add(Dispatch *dispatch, int rank, Parcel *parcel) {
  Packet packet = {
      .lane = LANE_DIRECT, .rank = rank, .parcel = parcel, .confirmed = dispatch->confirmed};
  if (rank == dispatch->call->comm->rank)
    dispatch->own = parcel;
  else
    packet_start(dispatch->call, &packet, &dispatch->shipments[dispatch->count++]);
}

/* Each rank starts with its neighbour, so that they do not all turn to rank 0 first. */
static int in_turn(const Comm *comm, int turn) {
  return (int)(((int64_t)comm->rank + turn) % comm->size);
}

static void take_next(Dispatch *dispatch) {
  Call *call = dispatch->call;
  Receiver *receiver = dispatch->receiver;
  Arrival *arrival = packet_receive(call, ANY, NULL);
  Parcel *parcel = call->has_failed ? NULL : packet_open(call, arrival, receiver->landing);
  if (parcel) receiver->take(receiver, arrival->envelope.source, parcel);
  arrival_free(arrival, OUTCOME_DROPPED);
}

/* A rank takes its own parcel last: the others need it to be polling, and `out` may be memory that
 * it is sending from. */
static void dispatch_end(Dispatch *dispatch, size_t expected) {
  for (size_t i = 0; i < expected; i++) take_next(dispatch);
  for (size_t i = 0; i < dispatch->count; i++)
    packet_finish(dispatch->call, ANY, &dispatch->shipments[i]);
  if (dispatch->own)
    dispatch->receiver->take(dispatch->receiver, dispatch->call->comm->rank, dispatch->own);
  free(dispatch->shipments);
}

static void gather_large(Call *call, Parcel *large, int audience, Receiver *receiver,
                         size_t expected) {
  Comm *comm = call->comm;
  int destinations = !large ? 0 : audience == EVERYONE ? comm->size : 1;
  Dispatch dispatch = dispatch_begin(call, receiver, (size_t)destinations);
  for (int turn = 0; turn < destinations; turn++)
    dispatch_add(&dispatch, audience == EVERYONE ? in_turn(comm, turn) : audience, large);
  bool listens = audience == EVERYONE || audience == comm->rank;
  dispatch_end(&dispatch, listens ? expected - (large != NULL) : 0);
}

void distribute_gather(Call *call, Parcel *mine, int audience, Receiver *receiver) {
  Bundle bundle;
  bundle_begin(&bundle, call, audience, receiver);
  Parcel *large = rides(call, mine) ? NULL : mine;
  if (large)
    call->ballot.flags |= BALLOT_IS_LARGE | BALLOT_NEEDS_VERDICT;
  else
    bundle_add(&bundle, call->comm->rank, mine);
  if (!bundle_pass(&bundle) || !(call->agreed.flags & BALLOT_IS_LARGE)) return;
  /* A rank that lost the bundle for lack of memory does not know how many parcels are to come. */
  if (!call_agree(call)) return;
  gather_large(call, large, audience, receiver, (size_t)call->comm->size - bundle.delivered);
}

typedef struct {
  Receiver receiver;
  Receiver *next;
  int rank;
  int root;
} Sieve;

static void take_if_mine(Receiver *receiver, int rank, Parcel *parcel) {
  Sieve *sieve = CONTAINER_OF(receiver, Sieve, receiver);
  if (rank == sieve->rank) sieve->next->take(sieve->next, sieve->root, parcel);
}

static bool all_ride_together(const Call *call, const Entry *entries) {
  size_t total = 0;
  for (int rank = 0; rank < call->comm->size; rank++) {
    if (!rides(call, &entries[rank].parcel)) return false;
    total += bundle_cost(&entries[rank].parcel);
  }
  return total <= call->comm->family->ride_limit;
}

static void send_entries(Call *call, Entry *entries, Receiver *receiver, size_t expected) {
  int count = entries ? call->comm->size : 0;
  Dispatch dispatch = dispatch_begin(call, receiver, (size_t)count);
  for (int turn = 0; turn < count; turn++) {
    Entry *entry = &entries[in_turn(call->comm, turn)];
    dispatch_add(&dispatch, entry->rank, &entry->parcel);
  }
  dispatch_end(&dispatch, expected);
}

void distribute_scatter(Call *call, Entry *entries, int root, Receiver *receiver) {
  bool is_root = call->comm->rank == root;
  Sieve sieve = {{.take = take_if_mine}, receiver, call->comm->rank, root};
  Bundle bundle;
  bundle_begin(&bundle, call, EVERYONE, &sieve.receiver);
  if (is_root && all_ride_together(call, entries)) {
    for (int rank = 0; rank < call->comm->size; rank++)
      bundle_add(&bundle, rank, &entries[rank].parcel);
  } else if (is_root) {
    call->ballot.flags |= BALLOT_IS_LARGE | BALLOT_NEEDS_VERDICT;
  }
  if (bundle_pass(&bundle) && call->agreed.flags & BALLOT_IS_LARGE)
    send_entries(call, is_root ? entries : NULL, receiver, !is_root);
}

static bool open_for(Call *call, const Entry *entries, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (entries[i].parcel.fragile || !rides(call, &entries[i].parcel))
      call->ballot.flags |= BALLOT_NEEDS_VERDICT;
  return call_agree(call);
}

void distribute_alltoall(Call *call, Entry *entries, Receiver *receiver) {
  size_t size = (size_t)call->comm->size;
  if (open_for(call, entries, size)) send_entries(call, entries, receiver, size - 1);
}

static size_t count_arrived(const Comm *comm) {
  const Link *lane = &comm->packets[LANE_DIRECT];
  size_t count = 0;
  for (const Link *link = lane->next; link != lane; link = link->next) count++;
  return count;
}

/* A rank joins the second pass once its envelopes have arrived, so after it all have. */
void distribute_exchange(Call *call, Entry *entries, size_t count, Receiver *receiver) {
  if (!open_for(call, entries, count)) return;
  Dispatch dispatch = dispatch_begin(call, receiver, count);
  dispatch.confirmed = true;
  for (size_t i = 0; i < count; i++) dispatch_add(&dispatch, entries[i].rank, &entries[i].parcel);
  envelope_flush();
  call_agree(call);
  dispatch_end(&dispatch, count_arrived(call->comm));
}
