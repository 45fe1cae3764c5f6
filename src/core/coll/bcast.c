#include "core/coll/bcast.h"

#include "core/coll/pass.h"
#include "core/coll/resume.h"

static void take_opening(Sink *opener, int root, Payload *payload) {
  Bcast *bcast = CONTAINER_OF(opener, Bcast, opener);
  Collective *collective = bcast->opening.collective;
  if (collective->comm->rank == root) return;
  if (!(collective->agreed.flags & BALLOT_IS_LARGE))
    bcast->sink->take(bcast->sink, root, payload);
  else if (!manifest_read(payload->head.data, collective->comm->channel->eager_limit,
                          &bcast->incoming))
    collective_lack_memory(collective, root);
}

static void add_to_opening(Collective *collective, Bcast *bcast, const Payload *payload) {
  const Comm *comm = collective->comm;
  if (collective_is_eager(collective, payload)) {
    concatenation_add(collective, &bcast->opening, comm->rank, payload);
    return;
  }
  collective->ballot.flags |= BALLOT_IS_LARGE | BALLOT_NEEDS_VERDICT;
  if (!manifest_is_whole(payload, comm->channel->eager_limit))
    collective->ballot.flags |= BALLOT_HEAD_IS_LARGE;
  Payload manifest = {0};
  manifest_write(payload, comm->channel->eager_limit, &manifest.head);
  concatenation_add(collective, &bcast->opening, comm->rank, &manifest);
  payload_free(&manifest);
}

bool bcast_run(Collective *collective, Bcast *bcast, Payload *payload, int root, Sink *sink) {
  bool is_root = collective->comm->rank == root;
  Bulk *bulk = &bcast->bulk;
  if (!is_root) payload = &bcast->incoming;
  switch (bcast->at) {
  case 0:
    bcast->opener.take = take_opening;
    bcast->sink = sink;
    if (is_root) add_to_opening(collective, bcast, payload);
    AWAIT(bcast->at, concatenation_run(collective, &bcast->opening, EVERYONE, &bcast->opener));
    if (collective_is_over(collective) || !(collective->agreed.flags & BALLOT_IS_LARGE)) break;
    bcast->has_pieces = !(collective->agreed.flags & BALLOT_HEAD_IS_LARGE);
    if (!bcast->has_pieces) {
      AWAIT(bcast->at, pass_agree(collective));
      if (collective_is_over(collective)) break;
      bulk_add_broadcast(collective, bulk, root, (Span){payload->head.data, payload->head.size});
      bulk_add_broadcast(collective, bulk, root,
                         (Span){payload->pieces.data, payload->pieces.size});
      AWAIT(bcast->at, bulk_run(collective, bulk));
      bcast->has_pieces = payload_piece_count(payload) > 0;
    }
    if (bcast->has_pieces) {
      if (!is_root && !collective->has_failed && !manifest_place_pieces(payload, sink->landing))
        collective_lack_memory(collective, root);
      AWAIT(bcast->at, pass_agree(collective));
      if (collective_is_over(collective)) break;
      for (size_t i = 0; i < payload_piece_count(payload); i++)
        bulk_add_broadcast(collective, bulk, root, payload_pieces(payload)[i]);
      AWAIT(bcast->at, bulk_run(collective, bulk));
    }
    if (!is_root) sink->take(sink, root, payload);
  }
  payload_free(&bcast->incoming);
  return finished(&bcast->at);
}
