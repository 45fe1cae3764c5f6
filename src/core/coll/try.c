#include "core/coll/try.h"

#include "core/coll/pass.h"
#include "core/coll/resume.h"
#include "core/comm/transfer.h"

/* The verdict keeps any rank from failing before all know the scope. */
bool try_enter(Collective *collective, Try *try, const Comm *covered) {
  try->derive.how = DERIVE_LIGHT;
  if (!derive_run(collective, &try->derive)) return false;
  if (try->derive.made) scope_open(&try->scope, covered, try->derive.made);
  return true;
}

/* The maximum over the ranks names the lowest that failed by itself, or else the lowest of all. */
static uint64_t claim(const Scope *scope) {
  return (uint64_t)scope->blame << 32 | (uint32_t)(scope->meeting->size - scope->meeting->rank);
}

static void start_flush(const Try *try) {
  Envelope flush = {.kind = ENVELOPE_FLUSH, .flags = ENVELOPE_IS_CONFIRMED};
  size_t cursor = 0;
  for (const MapSlot *slot; (slot = map_next(&try->contacted, &cursor));)
    outbox_send(slot->value, &flush, NULL, (Span){0});
}

static bool has_flushed(Try *try) {
  for (;;) {
    if (try->flushed && !outbox_has_sent(try->flushed, try->place)) return false;
    const MapSlot *slot = map_next(&try->contacted, &try->cursor);
    if (!slot) return true;
    try->flushed = slot->value;
    try->place = try->flushed->queued_count;
  }
}

/* The ranks stopped at different collectives. All go on from a number that none has used. */
static void put_in_step(const Scope *scope, uint64_t sequence, bool drops_messages) {
  Channel *channel = scope->meeting->channel;
  if (sequence > channel->highest_sequence) channel->highest_sequence = sequence;
  size_t cursor = 0;
  for (const MapSlot *slot; (slot = map_next(&channel->comms, &cursor));) {
    Comm *comm = slot->value;
    if (!scope_covers(scope, comm)) continue;
    comm->sequence = sequence;
    comm_drop_early(comm, sequence);
    if (comm->unsettled_by < scope_number(scope)) comm->unsettled_by = 0;
    if (!drops_messages) continue;
    transfer_cancel_since(comm, scope_number(scope) + 1);
    mailbox_drop_messages(&comm->mailbox, scope_number(scope) + 1, OUTCOME_DROPPED);
  }
}

bool try_leave(Collective *collective, Try *try, bool has_raised) {
  Scope *scope = &try->scope;
  switch (try->at) {
  case 0:
    scope->is_leaving = true;
    try->failed_rank = NOBODY;
    if (has_raised) scope_fail(scope);
    if (has_raised) collective->ballot.maximum = claim(scope);
    if (scope->failed || scope->is_irregular) collective->ballot.flags |= BALLOT_IS_IRREGULAR;
    AWAIT(try->at, pass_agree(collective));
    if (collective_is_over(collective) || !(collective->agreed.flags & BALLOT_IS_IRREGULAR)) break;
    if (collective->agreed.maximum) {
      try->failed_rank = collective->comm->size - (int)(uint32_t)collective->agreed.maximum;
      scope_fail(scope);
      try->contacted = scope->contacted;
      scope->contacted = (Map){0};
      start_flush(try);
      AWAIT(try->at, has_flushed(try));
      map_free(&try->contacted);
    }
    scope->is_settling = true;
    AWAIT(try->at, !queue_has_any_covered(scope));
    collective->ballot.maximum = collective->comm->channel->highest_sequence;
    collective->ballot.sum = scope->raw_balance;
    AWAIT(try->at, pass_agree(collective));
    if (collective_is_over(collective)) break;
    if (try->failed_rank != NOBODY) scope_check_raw(collective->agreed.sum);
    put_in_step(scope, collective->agreed.maximum, try->failed_rank != NOBODY);
  }
  return finished(&try->at);
}
