#include "core/transport/flow.h"

#include "base/clock.h"
#include "core/support/counters.h"
#include "core/transport/outbox.h"

static const double RENEWAL_SECONDS = 0.25;
static const double PATIENCE_SECONDS = 0.01;
static const double PATIENCE_WITH_CONSUMER = 0.5; /* more than a renewal */

/* The peers that may be held back. */
static Link full_peers = {&full_peers, &full_peers};
static uint64_t arrivals, newest_consumed;
static double idle_since; /* the first vain poll since anything was consumed */

static bool is_full(const Peer *peer) {
  return peer->bytes_arrived - peer->bytes_granted >= peer->channel->window;
}

static void grant(Peer *peer, uint64_t bytes) {
  if (bytes > peer->bytes_granted) peer->bytes_granted = bytes;
  peer->granted_at = clock_coarse_seconds();
  outbox_send_credit(peer, peer->bytes_granted, bytes > peer->bytes_consumed);
  if (!is_full(peer)) list_remove(&peer->full_link);
}

uint64_t flow_arrived(Peer *sender, size_t size) {
  sender->bytes_arrived += envelope_cost(size);
  if (is_full(sender) && list_is_empty(&sender->full_link))
    list_append(&full_peers, &sender->full_link);
  return sender->last_arrival = ++arrivals;
}

/* A renewal may grant nothing new. It tells the sender that this rank is at work on its messages.
 */
void flow_consumed(Peer *sender, size_t size, uint64_t arrival) {
  if (arrival > newest_consumed) newest_consumed = arrival;
  sender->bytes_consumed += envelope_cost(size);
  sender->ignored_since = idle_since = 0;
  if (sender->granted_at == 0) sender->granted_at = clock_coarse_seconds();
  if (sender->bytes_consumed >= sender->bytes_granted + sender->channel->window / 4 ||
      clock_coarse_seconds() - sender->granted_at >= RENEWAL_SECONDS)
    grant(sender, sender->bytes_consumed);
}

void flow_yield(void) {
  if (list_is_empty(&full_peers)) return;
  double now = clock_seconds();
  double patience = PATIENCE_SECONDS;
  double credited_at = 0;
  if (counters.waiting_since && outbox_awaits_consumer(&credited_at))
    patience = PATIENCE_WITH_CONSUMER;
  if (now - credited_at < patience) return;
  if (idle_since == 0) idle_since = now;
  for (Link *link = full_peers.next, *next = NULL; link != &full_peers; link = next) {
    next = link->next;
    Peer *peer = CONTAINER_OF(link, Peer, full_link);
    if (peer->ignored_since == 0) peer->ignored_since = now;
    bool is_passed_over = newest_consumed > peer->last_arrival;
    if (now - peer->ignored_since < patience) continue;
    if (!is_passed_over && now - idle_since < PATIENCE_SECONDS) continue;
    if (patience == PATIENCE_WITH_CONSUMER) peer->ignored_since = 0;
    grant(peer, peer->bytes_arrived);
  }
}
