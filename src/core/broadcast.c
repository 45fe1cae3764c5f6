#include "core/broadcast.h"

#include "core/bulk.h"
#include "core/manifest.h"

typedef struct {
  Receiver first; /* takes what rides in the opening */
  Call *call;
  Receiver *receiver;
  int root;
  Parcel incoming;
} Broadcast;

static void lack_memory(Broadcast *broadcast) {
  call_fail(broadcast->call, "not enough memory for what rank %d sends", broadcast->root);
}

static void take_first(Receiver *first, int root, Parcel *parcel) {
  Broadcast *broadcast = CONTAINER_OF(first, Broadcast, first);
  Call *call = broadcast->call;
  if (call->comm->rank == root) return;
  if (!(call->agreed.flags & BALLOT_IS_LARGE))
    broadcast->receiver->take(broadcast->receiver, root, parcel);
  else if (!manifest_read(parcel->head.data, call->comm->family->ride_limit, &broadcast->incoming))
    lack_memory(broadcast);
}

static void add_first(Bundle *bundle, const Parcel *parcel) {
  Call *call = bundle->call;
  size_t ride_limit = call->comm->family->ride_limit;
  if (manifest_not_needed(parcel, ride_limit)) {
    bundle_add(bundle, call->comm->rank, parcel);
    return;
  }
  call->ballot.flags |= BALLOT_IS_LARGE | BALLOT_NEEDS_VERDICT;
  call->ballot.maximum = !manifest_is_whole(parcel, ride_limit);
  Parcel manifest = {0};
  manifest_write(parcel, ride_limit, &manifest.head);
  bundle_add(bundle, call->comm->rank, &manifest);
  parcel_free(&manifest);
}

static bool move_head(Broadcast *broadcast, Parcel *parcel) {
  Comm *comm = broadcast->call->comm;
  if (!call_agree(broadcast->call)) return false;
  bulk_broadcast(comm, (Span){parcel->head.data, parcel->head.size}, broadcast->root);
  bulk_broadcast(comm, (Span){parcel->pieces.data, parcel->pieces.size}, broadcast->root);
  return true;
}

static bool move_pieces(Broadcast *broadcast, Parcel *parcel) {
  Call *call = broadcast->call;
  if (parcel == &broadcast->incoming && !call->has_failed &&
      !manifest_place_pieces(parcel, broadcast->receiver->landing))
    lack_memory(broadcast);
  if (!call_agree(call)) return false;
  for (size_t i = 0; i < parcel_piece_count(parcel); i++)
    bulk_broadcast(call->comm, parcel_pieces(parcel)[i], broadcast->root);
  return true;
}

static bool move_rest(Broadcast *broadcast, Parcel *parcel) {
  bool head_is_apart = broadcast->call->agreed.maximum;
  if (head_is_apart && !move_head(broadcast, parcel)) return false;
  return (head_is_apart && parcel_piece_count(parcel) == 0) || move_pieces(broadcast, parcel);
}

void broadcast_parcel(Call *call, Parcel *parcel, int root, Receiver *receiver) {
  bool is_root = call->comm->rank == root;
  Broadcast broadcast = {
      .first.take = take_first, .call = call, .receiver = receiver, .root = root};
  Bundle bundle;
  bundle_begin(&bundle, call, EVERYONE, &broadcast.first);
  if (is_root) add_first(&bundle, parcel);
  if (!bundle_pass(&bundle) || !(call->agreed.flags & BALLOT_IS_LARGE)) return;
  if (move_rest(&broadcast, is_root ? parcel : &broadcast.incoming) && !is_root)
    receiver->take(receiver, root, &broadcast.incoming);
  parcel_free(&broadcast.incoming);
}
