#include "core/comm/presence.h"

#include <math.h>
#include <string.h>

#include "core/comm/scope.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"

static const double FIRST_QUESTION = 5e-3;
static const double LONGEST_PAUSE = 0.2;

typedef struct {
  uint64_t reason;
  uint64_t scope;
  uint64_t started;  /* the last collective that it has started */
  uint64_t finished; /* it is past all up to this one */
} Answer;

typedef struct {
  Answer answer;
  bool is_asked; /* one question at a time, or a busy rank would drown in them */
  double asked_at;
  double answer_asked_at;
  uint64_t next_offer; /* the channel's, at the time of the question */
} Presence;

static bool is_leaving;
static double evidence_time = INFINITY;

void presence_set_leaving(bool leaving) {
  is_leaving = leaving;
}

static Answer answer_for(const Channel *channel, const Comm *comm) {
  Answer answer = {.reason = !comm || comm->closed ? REASON_FREED : REASON_NONE};
  const Scope *scope = comm ? scope_abandoning(comm) : NULL;
  if (scope) {
    answer.reason = scope->failed ? REASON_SCOPE_FAILED : REASON_LEFT_SCOPE;
    answer.scope = scope_number(scope);
  }
  if (channel->closing || is_leaving) answer.reason = REASON_ENDED;
  if (!comm) return answer;
  answer.started = comm->sequence;
  answer.finished = comm->oldest ? comm->oldest - 1 : comm->sequence;
  return answer;
}

void presence_handle_query(Peer *sender, const Envelope *envelope, size_t size) {
  (void)size;
  Answer answer = answer_for(sender->channel, comm_find(sender, envelope));
  Envelope reply = {.kind = ENVELOPE_PRESENCE_REPLY,
                    .context = envelope->context,
                    .tag = envelope->tag,
                    .note_size = sizeof answer};
  outbox_send(sender, &reply, &answer, (Span){0});
}

void presence_handle_reply(Peer *sender, const Envelope *envelope, size_t size) {
  (void)size;
  const Comm *comm = comm_find(sender, envelope);
  if (!comm) return;
  Presence *presence = map_get(&comm->presences, (uint64_t)envelope->tag);
  memcpy(&presence->answer, envelope + 1, sizeof presence->answer);
  presence->answer_asked_at = presence->asked_at;
  presence->is_asked = false;
}

static bool is_time_to_ask(const Presence *presence, double since, double now) {
  double waited = now - since;
  if (waited < FIRST_QUESTION) return false;
  double pause = waited / 2 < LONGEST_PAUSE ? waited / 2 : LONGEST_PAUSE;
  return !presence || (!presence->is_asked && now - presence->asked_at >= pause);
}

/* For when there is no proof yet. */
static bool ask(Comm *comm, int rank, Presence *presence, double since) {
  evidence_time = fmin(evidence_time, presence ? presence->answer_asked_at : 0);
  double now = clock_seconds();
  if (!is_time_to_ask(presence, since, now)) return false;
  if (!presence) {
    presence = allocate_or_abort(sizeof *presence);
    fatal_check_memory(map_put(&comm->presences, (uint64_t)rank, presence));
  }
  presence->is_asked = true;
  presence->asked_at = now;
  presence->next_offer = comm->channel->next_offer;
  Envelope question = {.kind = ENVELOPE_PRESENCE_QUERY, .context = comm->context, .tag = rank};
  outbox_send(comm_peer(comm, rank), &question, NULL, (Span){0});
  return false;
}

double presence_take_evidence_time(void) {
  double time = evidence_time;
  evidence_time = INFINITY;
  return time;
}

static bool is_final(const Answer *answer) {
  return answer->reason == REASON_ENDED || answer->reason == REASON_FREED;
}

/* An answer about a scope holds only while this rank is inside it too. */
static const Scope *scope_of(const Comm *comm, const Answer *answer) {
  return answer->reason == REASON_NONE ? NULL : scope_find(comm->channel, answer->scope);
}

/* A rank at the end of a scope still takes offers into the receives that it has posted, so it says
 * nothing of an offer made since the question. */
static bool proves_gone(const Comm *comm, const Presence *presence) {
  if (is_final(&presence->answer)) return true;
  const Scope *scope = scope_of(comm, &presence->answer);
  return scope && !scope->is_leaving && !presence->is_asked &&
         presence->next_offer == comm->channel->next_offer;
}

static bool one_is_gone(Comm *comm, int rank, Absence *absence) {
  Presence *presence = map_get(&comm->presences, (uint64_t)rank);
  if (!presence || !proves_gone(comm, presence))
    return ask(comm, rank, presence, counters.waiting_since);
  *absence = (Absence){(Reason)presence->answer.reason, rank, presence->answer.scope};
  return true;
}

static bool all_are_gone(Comm *comm, Absence *absence) {
  for (int distance = 1; distance < comm->size; distance++) {
    if (!one_is_gone(comm, (comm->rank + distance) % comm->size, absence)) return false;
    if (absence->reason == REASON_SCOPE_FAILED) return true;
  }
  if (comm->size > 2) absence->rank = ANY;
  return true;
}

bool presence_is_gone(Comm *comm, int rank, Absence *absence) {
  counters.awaited = rank == ANY ? AWAITED_ANY : comm_world_rank(comm, rank);
  if (rank == comm->rank || comm->size == 1) {
    *absence = (Absence){.reason = REASON_SELF, .rank = comm->rank};
    return true;
  }
  return rank == ANY ? all_are_gone(comm, absence) : one_is_gone(comm, rank, absence);
}

/* A rank that has started a collective runs it to its end, whatever else befalls it. */
static bool proves_out(const Comm *comm, const Answer *answer, uint64_t sequence, bool is_awaited) {
  if (answer->started >= sequence) return answer->finished >= sequence;
  if (is_final(answer)) return true;
  const Scope *scope = scope_of(comm, answer);
  if (!scope) return false;
  return answer->reason == REASON_SCOPE_FAILED || scope->is_settling ||
         (is_awaited && !scope->is_leaving);
}

bool presence_is_out(Comm *comm, int rank, uint64_t sequence, double since, bool is_awaited,
                     Absence *absence) {
  Presence *presence = map_get(&comm->presences, (uint64_t)rank);
  if (!presence || !proves_out(comm, &presence->answer, sequence, is_awaited))
    return ask(comm, rank, presence, since);
  /* A rank gets past a collective without a word only by recovering from a scope. */
  bool has_skipped = presence->answer.started >= sequence;
  *absence = has_skipped ? (Absence){.reason = REASON_SCOPE_FAILED, .rank = rank}
                         : (Absence){(Reason)presence->answer.reason, rank, presence->answer.scope};
  return true;
}
