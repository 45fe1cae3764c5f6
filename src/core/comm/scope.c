#include "core/comm/scope.h"

#include "core/support/fatal.h"
#include "core/transport/wait.h"

Scope *scope_innermost;

void scope_open(Scope *scope, const Comm *covered, Comm *meeting) {
  *scope = (Scope){.outer = scope_innermost,
                   .depth = scope_innermost ? scope_innermost->depth + 1 : 1,
                   .covered = covered,
                   .meeting = meeting,
                   .blame = BLAME_ITSELF};
  scope_innermost = meeting->scope = scope;
}

void scope_close(Scope *scope) {
  scope_innermost = scope->outer;
  buffer_free(&scope->deadlock);
  map_free(&scope->contacted);
  scope->meeting->scope = NULL;
  comm_close(scope->meeting);
}

Scope *scope_find(const Channel *channel, uint64_t number) {
  Comm *meeting = map_get(&channel->comms, number);
  return meeting ? meeting->scope : NULL;
}

/* Every rank that entered a scope gets to its meeting, so that one needs no cover. */
bool scope_covers(const Scope *scope, const Comm *comm) {
  if (comm->scope) return false;
  while (comm && comm != scope->covered) comm = comm->parent;
  return comm;
}

Scope *scope_around(const Comm *comm) {
  Scope *scope = scope_innermost;
  while (scope && (scope->failed || !scope_covers(scope, comm))) scope = scope->outer;
  return scope;
}

static const Scope *outermost_failed(const Comm *comm, bool or_leaving) {
  const Scope *found = NULL;
  for (const Scope *scope = scope_innermost; scope; scope = scope->outer)
    if ((scope->failed || (or_leaving && scope->is_leaving)) && scope_covers(scope, comm))
      found = scope;
  return found;
}

const Scope *scope_abandoning(const Comm *comm) {
  return outermost_failed(comm, true);
}

void scope_fail(Scope *scope) {
  if (scope->failed) return;
  scope->failed = true;
  const Comm *meeting = scope->meeting;
  Envelope envelope = {.kind = ENVELOPE_FAILURE, .context = meeting->context};
  for (int64_t distance = 1; distance < meeting->size; distance *= 2) {
    int rank = (int)((meeting->rank + distance) % meeting->size);
    outbox_send(comm_peer(meeting, rank), &envelope, NULL, (Span){0});
  }
}

void scope_handle_failure(Peer *sender, const Envelope *envelope, size_t size) {
  (void)size;
  Scope *scope = scope_find(sender->channel, envelope->context);
  if (scope) scope_fail(scope);
}

void scope_notice_interrupt(void) {
  if (!scope_innermost || !wait_is_interrupted()) return;
  Scope *outermost = scope_innermost;
  while (outermost->outer) outermost = outermost->outer;
  scope_fail(outermost);
}

bool scope_is_doomed(const Comm *comm, Absence *absence) {
  if (!scope_innermost) return false;
  scope_notice_interrupt();
  const Scope *scope = outermost_failed(comm, false);
  if (!scope) return false;
  Reason reason = wait_is_interrupted() ? REASON_INTERRUPTED : REASON_SCOPE_FAILED;
  *absence = (Absence){reason, comm->rank, scope_number(scope)};
  return true;
}

void scope_note_message(const Comm *comm, Peer *peer) {
  for (Scope *scope = scope_innermost; scope; scope = scope->outer)
    if (scope_covers(scope, comm))
      fatal_check_memory(map_put(&scope->contacted, (uint64_t)peer->rank, peer));
}

static void note_freed(const Comm *comm) {
  for (Scope *scope = scope_innermost; scope; scope = scope->outer)
    if (scope->blame == BLAME_ITSELF && scope_covers(scope, comm))
      scope->blame = BLAME_PERHAPS_ANOTHER;
}

void scope_note_absence(const Comm *comm, const Absence *absence) {
  if (absence->reason == REASON_FREED) note_freed(comm);
  if (absence->reason != REASON_LEFT_SCOPE && absence->reason != REASON_SCOPE_FAILED) return;
  Scope *cause = scope_find(comm->channel, absence->scope);
  if (!cause) return;
  cause->is_irregular = true;
  if (absence->reason == REASON_LEFT_SCOPE) return;
  scope_fail(cause);
  for (Scope *scope = scope_innermost; scope && scope != cause->outer; scope = scope->outer)
    scope->blame = BLAME_ANOTHER;
}

/* One sum holds both: messages in its lower half, and collectives, weighted, in its upper half. */
void scope_note_raw(const Comm *comm, int messages, int collectives) {
  int64_t weight = (comm->rank == 0 ? 1 - comm->size : 1) * (int64_t)(2 * comm->context + 1);
  uint64_t amount = ((uint64_t)(collectives * weight) << 32) + (uint64_t)(int64_t)messages;
  for (Scope *scope = scope_innermost; scope; scope = scope->outer)
    if (scope_covers(scope, comm)) scope->raw_balance += amount;
}

void scope_check_raw(uint64_t sum) {
  int64_t messages = (int32_t)(uint32_t)sum;
  if (messages > 0 || sum != (uint64_t)messages) scope_fail_for_raw();
}

_Noreturn void scope_fail_for_raw(void) {
  fatal_error("comm:try cannot recover, since a rank failed while raw operations were unmatched");
}
