#include "core/comm/stuck.h"

#include <stdlib.h>
#include <string.h>

#include "base/bitset.h"
#include "core/comm/presence.h"
#include "core/comm/queue.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"
#include "core/transport/progress.h"
#include "core/transport/stream.h"

StuckWait stuck_wait;

static Description (*describer)(void);

/* A QUERY_CONFIRM that has yet to be answered. */
static struct {
  Peer *asker;
  uint64_t number;
  Among among;
  uint64_t *suspects;
  double asked_at;
} confirming;

void stuck_set_describer(Description (*describe)(void)) {
  describer = describe;
}

static void describe(const Partners *partners, Buffer *line) {
  Description call = describer ? describer() : (Description){"a call", "?", ""};
  fatal_check_memory(buffer_format(line, "waiting in %s at %s", call.name, call.site));
  partners_describe(partners, line);
}

/* `line` is optional. */
static StuckState look(Channel *channel, Among among, Partners *partners, Buffer *line) {
  StuckState state = {.wait = stuck_wait.number, .traffic = channel->traffic};
  if (stream_any_active()) return state;
  if (channel->closing) return (StuckState){.traffic = channel->traffic, .kind = STUCK_ENDED};
  if (!stuck_wait.number || progress_is_reacting()) return state;
  if (!stuck_wait.add_partners(stuck_wait.context, partners)) return state;
  if (partners->channel != channel || partners->spans_channels) return state;
  if (line) describe(partners, line);
  const Scope *scope = partners->scope;
  bool awaits_collective = partners->has_collective;
  bool is_stuck = among == AMONG_ALL ? queue_add_partners(partners, NULL) : !awaits_collective;
  state.has_collectives_aside = partners->has_collective && !awaits_collective;
  if (!is_stuck) return state;
  state.kind = stuck_wait.is_long ? STUCK_SEARCHING : STUCK_WAITING;
  if (!scope) return state;
  state.scope = scope_number(scope);
  state.scope_depth = scope->depth;
  state.scope_first = comm_channel_rank(scope->meeting, 0);
  state.scope_rank = scope->meeting->rank;
  return state;
}

static void reply(Peer *asker, Query query, uint64_t number, const StuckState *state, Span body) {
  Envelope envelope = {.kind = ENVELOPE_DEADLOCK_REPLY,
                       .tag = (int32_t)query,
                       .number = number,
                       .note_size = sizeof *state};
  outbox_send(asker, &envelope, state, body);
}

static void tell_state(Peer *asker, Among among) {
  Partners partners = {0};
  Buffer line = {0};
  Buffer body = {0};
  StuckState state = look(asker->channel, among, &partners, &line);
  if (state.kind == STUCK_WAITING || state.kind == STUCK_SEARCHING) {
    size_t bytes = bitset_words(asker->channel->size) * sizeof(uint64_t);
    fatal_check_memory(buffer_append(&body, partners.ranks, bytes));
    fatal_check_memory(buffer_append(&body, line.data, line.size));
  }
  reply(asker, QUERY_STATE, 0, &state, (Span){body.data, body.size});
  partners_free(&partners);
  buffer_free(&line);
  buffer_free(&body);
}

static void confirm(bool is_sure) {
  Peer *asker = confirming.asker;
  if (!asker) return;
  confirming.asker = NULL;
  Channel *channel = asker->channel;
  size_t words = bitset_words(channel->size);
  Partners partners = {0};
  StuckState state = is_sure ? look(channel, confirming.among, &partners, NULL) : (StuckState){0};
  if (state.kind != STUCK_NOT && partners.ranks &&
      !bitset_has_all(confirming.suspects, partners.ranks, words))
    state.kind = STUCK_NOT;
  for (int rank = -1; (rank = bitset_next(confirming.suspects, words, rank + 1)) >= 0;)
    state.balance += channel->peers[rank] ? channel->peers[rank]->balance : 0;
  partners_free(&partners);
  free(confirming.suspects);
  reply(asker, QUERY_CONFIRM, confirming.number, &state, (Span){0});
}

void stuck_handle_query(Peer *sender, const Envelope *envelope, size_t size) {
  if (envelope->tag == QUERY_STATE) {
    tell_state(sender, (Among)envelope->context);
    return;
  }
  confirm(false);
  size_t bytes = size - sizeof *envelope;
  confirming.asker = sender;
  confirming.number = envelope->number;
  confirming.among = (Among)envelope->context;
  confirming.suspects = memcpy(allocate_or_abort(bytes), envelope + 1, bytes);
  confirming.asked_at = clock_seconds();
  if (!stuck_wait.number || sender->channel->closing) confirm(true);
}

/* A partner that has ended, or left its scope, frees this rank as soon as it is asked. So this rank
 * confirms only once it has asked again, after the suspects have stopped moving. */
void stuck_go_on(void) {
  if (presence_take_evidence_time() > confirming.asked_at && progress_is_settled()) confirm(true);
}

void stuck_end_wait(void) {
  confirm(false);
  stuck_wait.number = 0;
}

void stuck_handle_report(Peer *sender, const Envelope *envelope, size_t size) {
  StuckState state;
  memcpy(&state, envelope + 1, sizeof state);
  const char *report = (const char *)(envelope + 1) + sizeof state;
  if (state.wait != stuck_wait.number) return; /* another search came first */
  Scope *scope = state.scope_depth ? scope_find(sender->channel, state.scope) : NULL;
  if (!scope) {
    size -= sizeof *envelope + sizeof state;
    stuck_wait.number = 0;
    fatal_report(memcpy(allocate_or_abort(size), report, size));
  }
  if (scope->failed) return;
  fatal_check_memory(buffer_format(&scope->deadlock, "%s", report));
  scope_fail(scope);
}
