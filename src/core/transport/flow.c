#include "core/transport/flow.h"

#include "base/clock.h"
#include "core/transport/outbox.h"

static const double RENEWAL_SECONDS = 0.25;
static const double PATIENCE_SECONDS = 0.01;

/* The peers that may be held back. */
static Link full_peers = {&full_peers, &full_peers};

static bool is_full(const Peer *peer) {
  return peer->bytes_arrived - peer->bytes_granted >= peer->channel->window;
}

static void grant(Peer *peer, uint64_t bytes) {
  if (bytes > peer->bytes_granted) peer->bytes_granted = bytes;
  peer->granted_at = clock_coarse_seconds();
  outbox_send_credit(peer, peer->bytes_granted);
  if (!is_full(peer)) list_remove(&peer->full_link);
}

void flow_arrived(Peer *sender, size_t size) {
  sender->bytes_arrived += envelope_cost(size);
  if (is_full(sender) && list_is_empty(&sender->full_link))
    list_append(&full_peers, &sender->full_link);
}

/* A renewal may grant nothing new. It tells the sender that this rank is at work on its messages.
 */
void flow_consumed(Peer *sender, size_t size) {
  sender->bytes_consumed += envelope_cost(size);
  sender->ignored_since = 0;
  if (sender->granted_at == 0) sender->granted_at = clock_coarse_seconds();
  if (sender->bytes_consumed >= sender->bytes_granted + sender->channel->window / 4 ||
      clock_coarse_seconds() - sender->granted_at >= RENEWAL_SECONDS)
    grant(sender, sender->bytes_consumed);
}

void flow_yield(void) {
  for (Link *link = full_peers.next, *next = NULL; link != &full_peers; link = next) {
    next = link->next;
    Peer *peer = CONTAINER_OF(link, Peer, full_link);
    double now = clock_seconds();
    if (peer->ignored_since == 0) peer->ignored_since = now;
    if (now - peer->ignored_since >= PATIENCE_SECONDS) grant(peer, peer->bytes_arrived);
  }
}
