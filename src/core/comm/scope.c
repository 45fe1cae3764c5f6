#include "core/comm/scope.h"

#include "core/derive.h"
#include "core/message.h"
#include "core/packet.h"
#include "core/support/fatal.h"
#include "core/transport/wait.h"

static Scope *innermost;

/* Every rank that entered a scope gets to its meeting, so that one needs no cover. */
static bool covers(const Scope *scope, const Comm *comm) {
  if (comm->scope) return false;
  while (comm && comm != scope->meeting->parent) comm = comm->parent;
  return comm;
}

static void notify(Comm *meeting, int peer, uint16_t kind, uint16_t flags) {
  Envelope envelope = {.kind = kind, .flags = flags, .context = meeting->context};
  envelope_send(meeting->family, peer, &envelope, NULL, (Span){0});
}

void scope_fail(Scope *scope) {
  if (scope->failed) return;
  scope->failed = true;
  Comm *meeting = scope->meeting;
  for (int64_t distance = 1; distance < meeting->size; distance *= 2) {
    int rank = (int)((meeting->rank + distance) % meeting->size);
    notify(meeting, comm_peer(meeting, rank), ENVELOPE_FAILURE, 0);
  }
}

void scope_notice_interrupt(void) {
  if (!innermost || !wait_is_interrupted()) return;
  Scope *outermost = innermost;
  while (outermost->outer) outermost = outermost->outer;
  scope_fail(outermost);
}

static const Scope *outermost_covering(const Comm *comm, bool or_leaving) {
  const Scope *found = NULL;
  for (const Scope *scope = innermost; scope; scope = scope->outer)
    if ((scope->failed || (or_leaving && scope->is_leaving)) && covers(scope, comm)) found = scope;
  return found;
}

bool scope_is_doomed(const Comm *comm, Absence *absence) {
  if (!innermost) return false;
  scope_notice_interrupt();
  const Scope *scope = outermost_covering(comm, false);
  if (!scope) return false;
  Reason reason = wait_is_interrupted() ? REASON_INTERRUPTED : REASON_SCOPE_FAILED;
  *absence = (Absence){reason, comm->rank, scope_number(scope)};
  return true;
}

bool scope_covers_any(const Comm *comm) {
  for (const Scope *scope = innermost; scope; scope = scope->outer)
    if (covers(scope, comm)) return true;
  return false;
}

const Scope *scope_abandoning(const Comm *comm) {
  return outermost_covering(comm, true);
}

static Scope *find(const Family *family, uint64_t number) {
  Comm *meeting = map_get(&family->comms, number);
  return meeting ? meeting->scope : NULL;
}

bool scope_is_running(const Family *family, uint64_t number) {
  const Scope *scope = find(family, number);
  return scope && !scope->is_leaving;
}

void scope_note_message(const Comm *comm, int peer) {
  for (Scope *scope = innermost; scope; scope = scope->outer)
    if (covers(scope, comm)) fatal_check_memory(map_put(&scope->contacted, (uint64_t)peer, scope));
}

/* One sum holds both: messages in its lower half, and collectives, weighted, in its upper half. */
void scope_note_raw(const Comm *comm, int messages, int collectives) {
  int64_t weight = (comm->rank == 0 ? 1 - comm->size : 1) * (int64_t)(2 * comm->context + 1);
  uint64_t amount = ((uint64_t)(collectives * weight) << 32) + (uint64_t)(int64_t)messages;
  for (Scope *scope = innermost; scope; scope = scope->outer)
    if (covers(scope, comm)) scope->raw_balance += amount;
}

static bool raw_has_matched(uint64_t sum) {
  int64_t messages = (int32_t)(uint32_t)sum;
  return messages <= 0 && sum == (uint64_t)messages;
}

_Noreturn void scope_fail_for_raw(void) {
  fatal_error("comm:try cannot recover, since a rank failed while raw operations were unmatched");
}

void scope_note_letdown(const Comm *comm) {
  for (Scope *scope = innermost; scope; scope = scope->outer)
    if (scope->blame == BLAME_ITSELF && covers(scope, comm)) scope->blame = BLAME_PERHAPS_ANOTHER;
}

void scope_note_absence(const Comm *comm, const Absence *absence) {
  if (absence->reason == REASON_FREED) scope_note_letdown(comm);
  if (absence->reason != REASON_LEFT_SCOPE && absence->reason != REASON_SCOPE_FAILED) return;
  Scope *cause = find(comm->family, absence->scope);
  if (!cause) return;
  cause->is_irregular = true;
  if (absence->reason == REASON_LEFT_SCOPE) return;
  scope_fail(cause);
  for (Scope *scope = innermost; scope && scope != cause->outer; scope = scope->outer)
    scope->blame = BLAME_ANOTHER;
}

/* The second pass keeps any rank from failing before all know the scope. */
bool scope_enter(Call *call, Scope *scope) {
  uint64_t context = 0;
  if (!derive_context(call, &context)) return false;
  *scope = (Scope){
      .outer = innermost, .blame = BLAME_ITSELF, .meeting = comm_new_light(call->comm, context)};
  scope->meeting->scope = scope;
  innermost = scope;
  call_agree(call);
  call->needs_verdict = false;
  return true;
}

/* The maximum over the ranks names the lowest that failed by itself, or else the lowest of all. */
static uint64_t claim(const Scope *scope, bool raised) {
  if (!raised) return 0;
  return (uint64_t)scope->blame << 32 | (uint32_t)(scope->meeting->size - scope->meeting->rank);
}

static void flush_messages(Scope *scope) {
  size_t cursor = 0;
  for (const MapSlot *slot; (slot = map_next(&scope->contacted, &cursor));)
    notify(scope->meeting, (int)slot->key, ENVELOPE_FLUSH,
           ENVELOPE_IS_AWAITED | ENVELOPE_IS_CONFIRMED);
  envelope_flush();
}

/* The ranks stopped at different collectives. All go on from a number that none has used. */
static void put_in_step(const Scope *scope, uint64_t sequence, bool drops_messages) {
  Family *family = scope->meeting->family;
  if (sequence > family->highest_sequence) family->highest_sequence = sequence;
  size_t cursor = 0;
  for (const MapSlot *slot; (slot = map_next(&family->comms, &cursor));) {
    Comm *comm = slot->value;
    if (!covers(scope, comm)) continue;
    comm->sequence = sequence;
    packet_drop_until(comm, sequence);
    if (!drops_messages) continue;
    message_cancel_since(comm, scope_number(scope) + 1);
    mailbox_drop_arrivals(&comm->mailbox, scope_number(scope) + 1, OUTCOME_DROPPED);
  }
}

static void recover(Call *call, Scope *scope, bool has_failed) {
  if (has_failed) flush_messages(scope);
  call->ballot.maximum = call->comm->family->highest_sequence;
  call->ballot.sum = scope->raw_balance;
  if (!call_agree(call)) return;
  if (has_failed && !raw_has_matched(call->agreed.sum)) scope_fail_for_raw();
  put_in_step(scope, call->agreed.maximum, has_failed);
}

int scope_leave(Call *call, Scope *scope, bool raised) {
  scope->is_leaving = true;
  if (raised) scope_fail(scope);
  call->ballot.maximum = claim(scope, raised);
  if (scope->failed || scope->is_irregular) call->ballot.flags |= BALLOT_IS_IRREGULAR;
  if (!call_agree(call) || !(call->agreed.flags & BALLOT_IS_IRREGULAR)) return NOBODY;
  uint32_t winner = (uint32_t)call->agreed.maximum;
  recover(call, scope, winner != 0);
  return winner ? call->comm->size - (int)winner : NOBODY;
}

void scope_close(Scope *scope) {
  innermost = scope->outer;
  map_free(&scope->contacted);
  scope->meeting->scope = NULL;
  comm_close(scope->meeting);
}
