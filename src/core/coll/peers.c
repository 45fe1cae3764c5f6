#include "core/coll/peers.h"

#include <string.h>

void peers_send(Collective *collective, PeerSend *send, PeerMessage message) {
  const Comm *comm = collective->comm;
  Envelope envelope = {.kind = ENVELOPE_COLLECTIVE,
                       .flags = message.is_confirmed ? ENVELOPE_IS_CONFIRMED : 0,
                       .context = comm->context,
                       .number = collective->pending.sequence,
                       .source = comm->rank,
                       .tag = (int32_t)message.lane,
                       .note_size = message.ballot ? ballot_size(message.ballot) : 0};
  send->rank = message.rank;
  send_start(&send->send, comm_peer(comm, message.rank), envelope, message.ballot, message.payload,
             0);
}

bool peers_have_sent(Collective *collective, PeerSend *send) {
  Pending *pending = &collective->pending;
  if (send_is_done(&send->send)) return true;
  queue_set_partner(pending, send_is_unanswered(&send->send) ? send->rank : NOBODY);
  if (pending->absence.reason == REASON_NONE) return false;
  send_withdraw(&send->send);
  return true;
}

static Message *take(Link *lane, int rank) {
  for (Link *link = lane->next; link != lane; link = link->next) {
    Message *message = CONTAINER_OF(link, Message, links);
    if (rank != ANY && message->envelope.source != rank) continue;
    list_remove(link);
    return message;
  }
  return NULL;
}

bool peers_receive(Collective *collective, Lane lane, int rank, Message **message, Ballot *ballot) {
  Pending *pending = &collective->pending;
  *message = take(&pending->inbox[lane], rank);
  /* What runs beside the opening leaves it to that to find an absent rank. */
  if (lane == LANE_PASS || pending->has_opened)
    queue_set_partner(pending, *message || rank == ANY ? NOBODY : rank);
  if (*message) {
    pending->steps++;
    if (ballot) *ballot = (Ballot){0};
    if (ballot) memcpy(ballot, (*message)->note, (*message)->envelope.note_size);
    return true;
  }
  if (lane != LANE_PASS || pending->absence.reason == REASON_NONE) return false;
  if (ballot) *ballot = ballot_of_absence(&pending->absence);
  queue_set_partner(pending, NOBODY);
  return true;
}

bool peers_fetch(Collective *collective, Message *message, const Payload *landing,
                 Payload **payload) {
  *payload = NULL;
  if (!message || !(message->envelope.flags & ENVELOPE_HAS_PAYLOAD)) return true;
  if (message->is_on_offer) message_fetch(message, landing);
  if (message->outcome == OUTCOME_PENDING) return false;
  if (message->outcome == OUTCOME_DONE)
    *payload = &message->payload;
  else
    collective_lack_memory(collective, message->envelope.source);
  return true;
}
