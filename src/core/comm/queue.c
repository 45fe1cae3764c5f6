#include "core/comm/queue.h"

#include "base/schedule.h"
#include "core/comm/presence.h"
#include "core/support/counters.h"
#include "core/transport/progress.h"

enum { MOST_ACTIVE = 8 };

static Link active = {&active, &active};
static size_t pending_count;

static Pending *pending_at(Link *link) {
  return CONTAINER_OF(link, Pending, link);
}

static Pending *active_at(Link *link) {
  return CONTAINER_OF(link, Pending, active_link);
}

static void activate(Comm *comm) {
  if (comm->active_count == MOST_ACTIVE || comm->first_inactive == &comm->pending) return;
  list_append(&active, &pending_at(comm->first_inactive)->active_link);
  comm->first_inactive = comm->first_inactive->next;
  comm->active_count++;
}

static void finish(Pending *pending) {
  Comm *comm = pending->comm;
  for (Link *lane = pending->inbox; lane < pending->inbox + LANE_COUNT; lane++) {
    while (!list_is_empty(lane))
      message_free(CONTAINER_OF(list_pop(lane), Message, links), OUTCOME_DROPPED);
  }
  list_remove(&pending->link);
  list_remove(&pending->turn_link);
  list_remove(&pending->active_link);
  comm->oldest = list_is_empty(&comm->pending) ? 0 : pending_at(comm->pending.next)->sequence;
  pending->is_done = true;
  pending_count--;
  counters.events++;
  comm_give_back(comm);
}

/* True if any got further. */
static bool advance_active(void) {
  bool has_moved = false;
  for (Link *link = active.next; link != &active;) {
    Pending *pending = active_at(link);
    uint64_t steps = pending->steps;
    bool is_done = pending->advance(pending);
    has_moved |= is_done || pending->steps != steps;
    if (is_done) {
      pending->comm->active_count--;
      activate(pending->comm);
    }
    link = link->next;
    if (is_done) finish(pending);
  }
  return has_moved;
}

/* A rank that runs an operator inside a wait is not waiting, and afterwards it waits anew. */
static void react(void) {
  if (list_is_empty(&active)) return;
  double since = counters.waiting_since;
  if (since == 0) {
    advance_active();
    return;
  }
  double start = clock_seconds();
  counters.waiting_since = 0;
  bool has_moved = advance_active();
  double end = clock_seconds();
  counters.wait_seconds -= end - start;
  counters.waiting_since = has_moved ? end : since;
}

static void check_partner(Pending *pending) {
  if (pending->partner == NOBODY || pending->absence.reason != REASON_NONE) return;
  if (pending->operation.is_awaited)
    counters.awaited = comm_world_rank(pending->comm, pending->partner);
  if (pending->has_opened) return;
  if (pending->needed_since == 0) pending->needed_since = clock_seconds();
  counters.events +=
      presence_is_out(pending->comm, pending->partner, pending->sequence, pending->needed_since,
                      pending->operation.is_awaited, &pending->absence);
}

/* Knowing of a failure is no reason to stop a collective: only proof that a partner is out. */
static void idle(void) {
  if (list_is_empty(&active) || progress_is_reacting()) return;
  scope_notice_interrupt();
  for (Link *link = active.next; link != &active; link = link->next) check_partner(active_at(link));
}

static void take_early(Pending *pending) {
  Link *early = &pending->comm->early;
  for (Link *link = early->next, *next = NULL; link != early; link = next) {
    next = link->next;
    const Envelope *envelope = &CONTAINER_OF(link, Message, links)->envelope;
    if (envelope->number != pending->sequence) continue;
    list_remove(link);
    list_append(&pending->inbox[envelope->tag], link);
  }
}

void queue_start(Pending *pending, Comm *comm, bool (*advance)(Pending *pending)) {
  static ProgressHandler handler = {.react = react, .idle = idle};
  progress_add_handler(&handler);
  Channel *channel = comm->channel;
  comm_borrow(comm);
  pending->comm = comm;
  pending->sequence = ++comm->sequence;
  pending->date = channel->next_context;
  pending->advance = advance;
  pending->partner = NOBODY;
  if (comm->sequence > channel->highest_sequence) channel->highest_sequence = comm->sequence;
  if (comm->oldest == 0) comm->oldest = comm->sequence;
  for (int lane = 0; lane < LANE_COUNT; lane++) list_clear(&pending->inbox[lane]);
  take_early(pending);
  list_append(&comm->pending, &pending->link);
  list_append(&comm->owner->turns, &pending->turn_link);
  pending_count++;
  if (comm->first_inactive == &comm->pending) comm->first_inactive = &pending->link;
  if (comm->active_count == MOST_ACTIVE) return;
  activate(comm);
  progress_react();
}

/* No rank is more than a few collectives ahead of this one's active ones. */
static Pending *find(Comm *comm, uint64_t sequence) {
  for (Link *link = comm->pending.next; link != &comm->pending; link = link->next) {
    Pending *pending = pending_at(link);
    if (pending->sequence >= sequence) return pending->sequence == sequence ? pending : NULL;
  }
  return NULL;
}

void queue_handle_message(Peer *sender, const Envelope *envelope, size_t size) {
  Message *message = message_new(sender, envelope, size);
  Comm *comm = comm_find(sender, envelope);
  Pending *pending = comm ? find(comm, envelope->number) : NULL;
  if (pending)
    list_append(&pending->inbox[envelope->tag], message->links);
  else if (comm && !comm->closed && envelope->number > comm->sequence)
    list_append(&comm->early, message->links);
  else
    message_free(message, OUTCOME_DROPPED);
}

bool queue_has_any_covered(const Scope *scope) {
  for (Link *link = active.next; link != &active; link = link->next)
    if (scope_covers(scope, active_at(link)->comm)) return true;
  return false;
}

Pending *queue_any(void) {
  return list_is_empty(&active) ? NULL : active_at(active.next);
}

size_t queue_count(void) {
  return pending_count;
}

bool queue_add_partners(Partners *partners, const Comm *comm) {
  for (Link *link = active.next; link != &active; link = link->next) {
    const Pending *pending = active_at(link);
    if (comm ? pending->comm != comm : pending->comm->channel != partners->channel) continue;
    partners->has_collective = true;
    if (pending->has_opened || pending->partner == NOBODY || pending->absence.reason) return false;
    partners_add(partners, pending->comm, pending->partner);
  }
  return true;
}

static bool is_done(Operation *operation) {
  return CONTAINER_OF(operation, Pending, operation)->is_done;
}

static bool add_partners(Operation *operation, Partners *partners) {
  return queue_add_partners(partners, CONTAINER_OF(operation, Pending, operation)->comm);
}

const OperationKind queue_kind = {.is_done = is_done, .add_partners = add_partners};
