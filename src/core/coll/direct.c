#include "core/coll/direct.h"

#include <stdlib.h>

#include "core/coll/peers.h"
#include "core/support/fatal.h"

void direct_begin(Direct *direct, size_t most_sends) {
  direct->sends = allocate_or_abort(most_sends * sizeof(PeerSend));
}

void direct_send(Collective *collective, Direct *direct, int rank, Payload *payload) {
  PeerMessage message = {LANE_DATA, rank, .payload = payload, .is_confirmed = direct->is_confirmed};
  if (rank == collective->comm->rank)
    direct->own = payload;
  else
    peers_send(collective, &direct->sends[direct->count++], message);
}

void direct_send_to_each(Collective *collective, Direct *direct, Entry *entries) {
  direct_begin(direct, (size_t)collective->comm->size);
  for (int turn = 0; turn < collective->comm->size; turn++) {
    Entry *entry = &entries[direct_rank_in_turn(collective->comm, turn)];
    direct_send(collective, direct, entry->rank, &entry->payload);
  }
}

/* A rank takes its own payload last: the others need it to be polling, and `out` may be memory that
 * it is sending from. */
bool direct_finish(Collective *collective, Direct *direct, Sink *sink) {
  switch (direct->at) {
  case 0:
    for (; direct->expected > 0; direct->expected--) {
      AWAIT(direct->at, peers_receive(collective, LANE_DATA, ANY, &direct->message, NULL));
      if (collective->has_failed) peers_drop(&direct->message);
      AWAIT(direct->at, peers_fetch(collective, direct->message, sink->landing, &direct->received));
      if (direct->received) sink->take(sink, direct->message->envelope.source, direct->received);
      peers_drop(&direct->message);
    }
    for (direct->done = 0; direct->done < direct->count; direct->done++)
      AWAIT(direct->at, peers_have_sent(collective, &direct->sends[direct->done]));
    if (direct->own) sink->take(sink, collective->comm->rank, direct->own);
    free(direct->sends);
  }
  return finished(&direct->at);
}
