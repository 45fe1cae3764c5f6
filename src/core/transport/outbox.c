#include "core/transport/outbox.h"

#include <stdlib.h>
#include <string.h>

#include "core/support/budget.h"
#include "core/support/counters.h"
#include "core/transport/spare.h"

typedef struct {
  Link link;
  MPI_Request request;
  uint64_t place; /* 0 for a credit */
  uint32_t capacity;
  uint32_t size;
  Envelope envelope;
  unsigned char rest[];
} Outgoing;

enum { FEW_IN_FLIGHT = 64, SECONDS_TO_FORGET_YIELD = 10 };

/* The peers with envelopes that have not left. */
static Link busy_peers = {&busy_peers, &busy_peers};
static Spare spare;

static Outgoing *first_of(Link *list) {
  return CONTAINER_OF(list->next, Outgoing, link);
}

static Outgoing *assemble(const Envelope *envelope, const void *note, Span body) {
  size_t size = sizeof *envelope + envelope->note_size + body.size;
  uint32_t capacity = (uint32_t)(offsetof(Outgoing, envelope) + size);
  Outgoing *outgoing = spare_take(&spare, &capacity);
  outgoing->capacity = capacity;
  outgoing->place = 0;
  outgoing->size = (uint32_t)size;
  outgoing->envelope = *envelope;
  if (note) memcpy(outgoing->rest, note, envelope->note_size);
  if (body.size) memcpy(outgoing->rest + envelope->note_size, body.data, body.size);
  return outgoing;
}

static void hand_over(Peer *peer, Outgoing *outgoing) {
  const Envelope *envelope = &outgoing->envelope;
  fatal_check_mpi((envelope->flags & ENVELOPE_IS_CONFIRMED ? MPI_Issend : MPI_Isend)(
      envelope, (int)outgoing->size, MPI_BYTE, peer->rank, 0, peer->channel->handle,
      &outgoing->request));
  budget_used[BUDGET_ENVELOPES]++;
  if (envelope->kind == ENVELOPE_MESSAGE) peer->bytes_sent += envelope_cost(outgoing->size);
  if (outgoing->place) peer->handed_count = outgoing->place;
  list_append(&peer->in_flight, &outgoing->link);
}

/* Tests only the oldest, so that it costs the same with thousands in flight. A small send is
 * usually complete from the start, and then MPICH's MPI_Testany, unlike its MPI_Test, does not poll
 * the network. */
static bool retire_oldest(Peer *peer) {
  if (list_is_empty(&peer->in_flight)) return false;
  Outgoing *outgoing = first_of(&peer->in_flight);
  int index = 0, done = 0;
  fatal_check_mpi(MPI_Testany(1, &outgoing->request, &index, &done, MPI_STATUS_IGNORE));
  if (!done) return false;
  if (outgoing->place) peer->left_count = outgoing->place;
  budget_used[BUDGET_ENVELOPES]--;
  peer->channel->unsent--;
  list_pop(&peer->in_flight);
  spare_give(&spare, outgoing, outgoing->capacity);
  return true;
}

/* A receiver that consumes renews the credit four times a second, and one that waits in mpilua
 * lifts the limit. One whose MPI takes in all that it is sent, and yet says nothing, is asleep or
 * inside a blocking call of MPI's, perhaps waiting for this rank. So its window grows with the
 * square of its silence, until it speaks. */
static bool is_within_overdraft(Peer *peer, uint64_t ahead) {
  double now = clock_seconds();
  if (peer->held_since == 0) peer->held_since = now;
  double silence = now - peer->held_since;
  return peer->handed_count - peer->left_count < FEW_IN_FLIGHT &&
         (double)ahead < (double)peer->channel->window * (1 + silence * silence / 4);
}

/* With nothing in flight a peer needs no budget, so one that is slow holds up no other. */
static bool may_hand_over(Peer *peer, const Outgoing *outgoing) {
  if (!list_is_empty(&peer->in_flight) && !budget_has_room(BUDGET_ENVELOPES, 1)) return false;
  uint64_t ahead = peer->bytes_sent - peer->bytes_credited;
  return outgoing->envelope.kind != ENVELOPE_MESSAGE || ahead < peer->channel->window ||
         is_within_overdraft(peer, ahead);
}

static void hand_over_first(Peer *peer) {
  hand_over(peer, CONTAINER_OF(list_pop(&peer->held), Outgoing, link));
  counters.events++;
}

static void note_if_busy(Peer *peer) {
  bool is_busy = !list_is_empty(&peer->in_flight) || !list_is_empty(&peer->held);
  if (is_busy && list_is_empty(&peer->busy_link)) list_append(&busy_peers, &peer->busy_link);
}

static void count(Peer *peer, const Outgoing *outgoing) {
  peer->channel->envelopes_sent++;
  peer->channel->unsent++;
  if (!envelope_is_traffic(&outgoing->envelope)) return;
  peer->balance++;
  peer->channel->traffic++;
  counters.messages++;
  counters.bytes += outgoing->size;
}

uint64_t outbox_send(Peer *peer, const Envelope *envelope, const void *note, Span body) {
  Outgoing *outgoing = assemble(envelope, note, body);
  if (peer->rank == peer->channel->rank) {
    envelope_handlers[envelope->kind](peer, &outgoing->envelope, outgoing->size);
    free(outgoing);
    return 0;
  }
  uint64_t place = outgoing->place = ++peer->queued_count;
  count(peer, outgoing);
  if (list_is_empty(&peer->held) && may_hand_over(peer, outgoing))
    hand_over(peer, outgoing);
  else
    list_append(&peer->held, &outgoing->link);
  if (retire_oldest(peer) && peer->left_count != place) counters.events++;
  note_if_busy(peer);
  return place;
}

void outbox_send_credit(Peer *peer, uint64_t bytes, bool is_yielded) {
  Outgoing *outgoing = assemble(
      &(Envelope){.kind = ENVELOPE_CREDIT, .tag = is_yielded, .number = bytes}, NULL, (Span){0});
  count(peer, outgoing);
  hand_over(peer, outgoing);
  note_if_busy(peer);
}

void outbox_handle_credit(Peer *peer, const Envelope *envelope, size_t size) {
  (void)size;
  peer->bytes_credited = envelope->number;
  peer->held_since = 0;
  if (envelope->tag) peer->yielded_at = clock_seconds();
}

bool outbox_awaits_consumer(double *credited_at) {
  double now = clock_seconds();
  for (Link *link = busy_peers.next; link != &busy_peers; link = link->next) {
    const Peer *peer = CONTAINER_OF(link, Peer, busy_link);
    bool has_yielded = peer->yielded_at && now - peer->yielded_at < SECONDS_TO_FORGET_YIELD;
    if (list_is_empty(&peer->held) || has_yielded) continue;
    double heard_at = peer->held_since ? peer->held_since : now;
    if (heard_at > *credited_at) *credited_at = heard_at;
  }
  return *credited_at > 0;
}

/* The peers take turns, one a poll. */
void outbox_poll(void) {
  if (list_is_empty(&busy_peers)) return;
  Peer *peer = CONTAINER_OF(busy_peers.next, Peer, busy_link);
  list_remove(&peer->busy_link);
  while (retire_oldest(peer)) counters.events++;
  while (!list_is_empty(&peer->held) && may_hand_over(peer, first_of(&peer->held)))
    hand_over_first(peer);
  note_if_busy(peer);
}

void outbox_push(void) {
  for (Link *link = busy_peers.next; link != &busy_peers; link = link->next) {
    Peer *peer = CONTAINER_OF(link, Peer, busy_link);
    while (!list_is_empty(&peer->held) && budget_has_room(BUDGET_OPEN_ENDED, 1))
      hand_over_first(peer);
  }
}
