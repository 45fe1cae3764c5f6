#include "core/presence.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "core/comm/scope.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"

static const double FIRST_QUESTION = 5e-3;
static const double LONGEST_PAUSE = 0.2;

typedef struct {
  uint64_t reason;
  uint64_t scope;
  uint64_t sequence;
} Answer;

typedef struct {
  Answer answer;
  bool is_asked; /* one question at a time, or a busy rank would drown in them */
  double asked_at;
  uint64_t next_offer; /* the family's, at that time */
} Presence;

static bool is_leaving;

void presence_set_leaving(bool leaving) {
  is_leaving = leaving;
}

static Answer answer_for(const Family *family, const Comm *comm) {
  if (family->closing || is_leaving) return (Answer){.reason = REASON_ENDED};
  const Scope *scope = comm ? scope_abandoning(comm) : NULL;
  if (scope)
    return (Answer){scope->failed ? REASON_SCOPE_FAILED : REASON_LEFT_SCOPE, scope_number(scope),
                    comm->sequence};
  return (Answer){.reason = !comm || comm->closed ? REASON_FREED : REASON_NONE};
}

void presence_asked(Family *family, const Comm *comm, int peer, const Envelope *envelope) {
  Answer answer = answer_for(family, comm);
  Envelope reply = {.kind = ENVELOPE_ANSWER,
                    .context = envelope->context,
                    .tag = envelope->tag,
                    .note_size = sizeof answer};
  envelope_send(family, peer, &reply, &answer, (Span){0});
}

void presence_answered(Comm *comm, const Envelope *envelope) {
  Presence *presence = map_get(&comm->presences, (uint64_t)envelope->tag);
  memcpy(&presence->answer, envelope + 1, sizeof presence->answer);
  presence->is_asked = false;
}

/* An answer about a scope holds only while this rank is inside it too. And a rank that knows of a
 * failure still finishes the collective that it is in, and takes offers into the receives that it
 * has posted, so it says nothing of an offer made since the question. */
static bool holds(const Comm *comm, const Presence *presence) {
  const Answer *answer = &presence->answer;
  if (answer->reason == REASON_NONE) return false;
  if (answer->reason == REASON_ENDED || answer->reason == REASON_FREED) return true;
  if (comm->in_collective && answer->sequence >= comm->sequence) return false;
  if (presence->is_asked || presence->next_offer != comm->family->next_offer) return false;
  return scope_is_running(comm->family, answer->scope);
}

static bool is_time_to_ask(const Presence *presence, double now) {
  double waited = now - counters.waiting_since;
  if (waited < FIRST_QUESTION) return false;
  double pause = waited / 2 < LONGEST_PAUSE ? waited / 2 : LONGEST_PAUSE;
  return !presence || (!presence->is_asked && now - presence->asked_at >= pause);
}

static void ask(Comm *comm, int rank, Presence *presence) {
  double now = clock_seconds();
  if (!is_time_to_ask(presence, now)) return;
  if (!presence) {
    presence = allocate_or_abort(sizeof *presence);
    fatal_check_memory(map_put(&comm->presences, (uint64_t)rank, presence));
  }
  presence->is_asked = true;
  presence->asked_at = now;
  presence->next_offer = comm->family->next_offer;
  Envelope question = {.kind = ENVELOPE_QUESTION, .context = comm->context, .tag = rank};
  envelope_send(comm->family, comm_peer(comm, rank), &question, NULL, (Span){0});
}

static bool one_is_gone(Comm *comm, int rank, Absence *absence) {
  Presence *presence = map_get(&comm->presences, (uint64_t)rank);
  if (!presence || !holds(comm, presence)) {
    ask(comm, rank, presence);
    return false;
  }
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

static const char *const explanations[] = {
    [REASON_ENDED] = "has ended",
    [REASON_FREED] = "has freed the communicator",
    [REASON_LEFT_SCOPE] = "has gone past it, to the end of comm:try or of the statement",
    [REASON_SCOPE_FAILED] = "was given up, since a rank failed inside comm:try",
    [REASON_INTERRUPTED] = "was interrupted",
    [REASON_SELF] = "waits for a message that only this rank could send"};

void presence_explain(const Comm *comm, const Absence *absence, Buffer *text) {
  const char *explanation = explanations[absence->reason];
  int rank = absence->rank;
  if (absence->reason >= REASON_SCOPE_FAILED)
    fatal_check_memory(buffer_format(text, "%s", explanation));
  else if (rank == ANY)
    fatal_check_memory(
        buffer_format(text, "waits for any rank, but every other rank %s", explanation));
  else if (comm_world_rank(comm, rank) == rank)
    fatal_check_memory(buffer_format(text, "waits for rank %d, which %s", rank, explanation));
  else
    fatal_check_memory(buffer_format(text, "waits for rank %d (rank %d of the world), which %s",
                                     rank, comm_world_rank(comm, rank), explanation));
}

void presence_forget(Comm *comm) {
  size_t cursor = 0;
  for (const MapSlot *slot; (slot = map_next(&comm->presences, &cursor));) free(slot->value);
  map_free(&comm->presences);
}
