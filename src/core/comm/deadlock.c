#include "core/comm/deadlock.h"

#include <stdlib.h>
#include <string.h>

#include "base/bitset.h"
#include "base/clock.h"
#include "core/support/fatal.h"

/* A bitset of all ranks must fit an envelope, beside a line of the report. */
enum { MOST_RANKS = 8 * (EAGER_CAPACITY - 1024), LONGEST_REPORT = EAGER_CAPACITY - 1024 };

static const double DEFAULT_PATIENCE = 0.7;
/* How long to wait for the next reply. To confirm, a rank first asks its own partner. */
static const double REPLY_SECONDS = 0.2;
static const double CONFIRMATION_SECONDS = 0.6;

typedef enum { PHASE_NONE, PHASE_FOLLOWING, PHASE_WIDENING, PHASE_CONFIRMING } Phase;

typedef struct {
  StuckState state;
  char *line;
  uint64_t partners[]; /* and after them the line */
} Suspect;

static struct {
  Phase phase;
  uint64_t number;
  Among among, next_among;
  Channel *channel;
  size_t words;
  Map suspects;      /* by rank */
  uint64_t *members; /* the same ranks, as a bitset */
  uint64_t *to_ask;
  uint64_t *reached; /* the partners of the suspects */
  size_t unanswered;
  int64_t balance;
  bool has_failed;
  double last_news;
} search;

static double patience(void) {
  static double seconds;
  if (seconds > 0) return seconds;
  const char *text = getenv("MPILUA_DEADLOCK_SECONDS");
  char *end = NULL;
  seconds = text && *text ? strtod(text, &end) : DEFAULT_PATIENCE;
  if ((end && *end) || !(seconds > 0))
    fatal_error("MPILUA_DEADLOCK_SECONDS is '%s', not a positive number", text);
  return seconds;
}

static uint64_t priority(int rank) {
  uint64_t bits = ((uint64_t)rank + 1) * UINT64_C(0x9E3779B97F4A7C15);
  return (bits ^ bits >> 32) * UINT64_C(0xBF58476D1CE4E5B9);
}

static bool is_ahead(int rank, const StuckState *state) {
  return state->kind == STUCK_SEARCHING && priority(rank) > priority(search.channel->rank);
}

static Suspect *suspect_at(int rank) {
  return map_get(&search.suspects, (uint64_t)rank);
}

static int next_member(int after) {
  return bitset_next(search.members, search.words, after + 1);
}

static void stop(void) {
  size_t cursor = 0;
  for (const MapSlot *slot; (slot = map_next(&search.suspects, &cursor));) free(slot->value);
  map_free(&search.suspects);
  free(search.members);
  search.members = NULL;
  search.phase = PHASE_NONE;
  search.last_news = clock_seconds();
}

void deadlock_end_wait(void) {
  if (search.phase != PHASE_NONE) stop();
  search.next_among = AMONG_ALL;
}

static void reach(const uint64_t *ranks) {
  for (size_t i = 0; i < search.words; i++) search.to_ask[i] |= ranks[i] & ~search.reached[i];
  bitset_add_all(search.reached, ranks, search.words);
}

static void take_state(int rank, const StuckState *state, Span body) {
  if (search.phase == PHASE_CONFIRMING || suspect_at(rank)) return;
  if (!bitset_has(search.reached, rank) || bitset_has(search.to_ask, rank)) return;
  search.unanswered -= search.unanswered > 0;
  if (state->has_collectives_aside) search.next_among = AMONG_MESSAGES;
  search.has_failed |=
      search.phase == PHASE_FOLLOWING && (state->kind == STUCK_NOT || is_ahead(rank, state));
  if (state->kind == STUCK_NOT) return;
  size_t bytes = search.words * sizeof(uint64_t);
  Suspect *suspect = allocate_or_abort(sizeof *suspect + bytes + body.size + 1);
  suspect->state = *state;
  suspect->line = (char *)suspect->partners + bytes;
  memcpy(suspect->partners, body.data, body.size);
  fatal_check_memory(map_put(&search.suspects, (uint64_t)rank, suspect));
  bitset_add(search.members, rank);
  reach(suspect->partners);
}

static void take_confirmation(int rank, const StuckState *state) {
  const StuckState *before = &suspect_at(rank)->state;
  search.unanswered--;
  search.balance += state->balance;
  search.has_failed |=
      state->kind == STUCK_NOT || state->wait != before->wait || state->traffic != before->traffic;
}

/* A state that was asked for by an earlier search serves as well: only a confirmation is proof. */
void deadlock_handle_reply(Peer *sender, const Envelope *envelope, size_t size) {
  StuckState state;
  memcpy(&state, envelope + 1, sizeof state);
  size_t offset = sizeof *envelope + sizeof state;
  if (envelope->tag == QUERY_STATE) sender->is_queried = false;
  if (search.phase == PHASE_NONE || search.channel != sender->channel) return;
  if (envelope->tag == QUERY_STATE)
    take_state(sender->rank, &state, (Span){(char *)envelope + offset, size - offset});
  else if (envelope->number == search.number)
    take_confirmation(sender->rank, &state);
  search.last_news = clock_seconds();
}

/* Asks up to `most` more, from this rank's neighbour on, so that not all turn to rank 0 first. */
static void ask(size_t most) {
  for (; most > 0 && !search.has_failed; most--) {
    int rank = bitset_next(search.to_ask, search.words, search.channel->rank);
    if (rank < 0 && (rank = bitset_next(search.to_ask, search.words, 0)) < 0) return;
    bitset_remove(search.to_ask, rank);
    search.unanswered++;
    Peer *peer = channel_peer(search.channel, rank);
    if (peer->is_queried) continue;
    peer->is_queried = true;
    Envelope query = {.kind = ENVELOPE_DEADLOCK_QUERY, .context = search.among, .tag = QUERY_STATE};
    outbox_send(peer, &query, NULL, (Span){0});
  }
}

static void start(void) {
  Partners partners = {0};
  bool is_stuck = stuck_wait.add_partners(stuck_wait.context, &partners);
  Channel *channel = partners.channel;
  partners_free(&partners);
  search.last_news = clock_seconds();
  if (!is_stuck || !channel || channel->size > MOST_RANKS) return;
  search.phase = PHASE_FOLLOWING;
  search.number++;
  search.among = search.next_among;
  search.next_among = AMONG_ALL;
  search.channel = channel;
  search.words = bitset_words(channel->size);
  search.members = allocate_or_abort(3 * search.words * sizeof(uint64_t));
  search.to_ask = search.members + search.words;
  search.reached = search.to_ask + search.words;
  search.unanswered = 0;
  search.has_failed = false;
  bitset_add(search.to_ask, channel->rank);
  bitset_add(search.reached, channel->rank);
}

static void widen(void) {
  search.phase = PHASE_WIDENING;
  for (int rank = 0; rank < search.channel->size; rank++) {
    if (!bitset_has(search.reached, rank)) bitset_add(search.to_ask, rank);
    bitset_add(search.reached, rank);
  }
  ask(SIZE_MAX);
}

static void follow(void) {
  if (search.unanswered <= search.suspects.count)
    ask(search.suspects.count + 1 - search.unanswered);
  bool has_asked_all = bitset_next(search.to_ask, search.words, 0) < 0;
  if (has_asked_all && search.unanswered == 0 && !search.has_failed) widen();
}

static void drop_those_that_can_go_on(void) {
  for (bool has_dropped = true; has_dropped;) {
    has_dropped = false;
    for (int rank = next_member(-1); rank >= 0; rank = next_member(rank)) {
      if (bitset_has_all(search.members, suspect_at(rank)->partners, search.words)) continue;
      bitset_remove(search.members, rank);
      has_dropped = true;
    }
  }
}

static void ask_to_confirm(void) {
  drop_those_that_can_go_on();
  search.phase = PHASE_CONFIRMING;
  search.unanswered = 0;
  search.balance = 0;
  search.last_news = clock_seconds();
  for (int rank = next_member(-1); rank >= 0; rank = next_member(rank)) {
    search.has_failed |= is_ahead(rank, &suspect_at(rank)->state);
    search.unanswered++;
  }
  Envelope query = {.kind = ENVELOPE_DEADLOCK_QUERY,
                    .context = search.among,
                    .tag = QUERY_CONFIRM,
                    .number = search.number};
  Span members = {search.members, search.words * sizeof(uint64_t)};
  for (int rank = next_member(-1); rank >= 0 && !search.has_failed; rank = next_member(rank))
    outbox_send(channel_peer(search.channel, rank), &query, NULL, members);
}

/* Lists the ranks with the line of `first`, and takes them out of `left`. */
static void write_line(int first, uint64_t *left, Buffer *report) {
  const char *line = suspect_at(first)->line;
  memset(search.to_ask, 0, search.words * sizeof(uint64_t));
  for (int rank = first; rank >= 0; rank = next_member(rank)) {
    if (strcmp(suspect_at(rank)->line, line) != 0) continue;
    bitset_add(search.to_ask, rank);
    bitset_remove(left, rank);
  }
  fatal_check_memory(buffer_format(report, "\n  "));
  partners_name_ranks(search.channel, search.to_ask, report);
  fatal_check_memory(buffer_format(report, ": %s", line));
}

static void write_report(Buffer *report) {
  uint64_t *left = memcpy(search.reached, search.members, search.words * sizeof(uint64_t));
  fatal_check_memory(buffer_format(report, "deadlock: these ranks wait for each other"));
  for (int rank = 0; (rank = bitset_next(left, search.words, rank)) >= 0;) {
    if (report->size < LONGEST_REPORT) {
      write_line(rank, left, report);
      continue;
    }
    fatal_check_memory(buffer_format(report, "\n  and more"));
    return;
  }
}

static bool comes_before(int rank, int other) {
  const StuckState *mine = &suspect_at(rank)->state;
  const StuckState *theirs = &suspect_at(other)->state;
  if (mine->scope != theirs->scope || mine->scope_first != theirs->scope_first)
    return mine->scope_depth > theirs->scope_depth;
  return mine->scope_depth == 0 ? rank < other : mine->scope_rank < theirs->scope_rank;
}

static bool gets_report(int rank) {
  for (int other = next_member(-1); other >= 0; other = next_member(other))
    if (comes_before(other, rank)) return false;
  return true;
}

static void announce(void) {
  for (int rank = next_member(-1); rank >= 0; rank = next_member(rank))
    if (suspect_at(rank)->state.kind == STUCK_ENDED) bitset_remove(search.members, rank);
  Buffer report = {0};
  write_report(&report);
  Envelope envelope = {.kind = ENVELOPE_DEADLOCK_REPORT, .note_size = sizeof(StuckState)};
  for (int rank = next_member(-1); rank >= 0; rank = next_member(rank))
    if (gets_report(rank))
      outbox_send(channel_peer(search.channel, rank), &envelope, &suspect_at(rank)->state,
                  (Span){report.data, report.size + 1});
  buffer_free(&report);
}

void deadlock_search(void) {
  double now = clock_seconds();
  stuck_wait.is_long = now - stuck_wait.since >= patience();
  if (!stuck_wait.is_long) return;
  double silence = now - search.last_news;
  switch (search.phase) {
  case PHASE_NONE:
    if (silence >= patience() / 3) start();
    return;
  case PHASE_FOLLOWING:
    search.has_failed |= silence > REPLY_SECONDS && search.unanswered > 0;
    follow();
    break;
  case PHASE_WIDENING:
    if (search.unanswered == 0 || silence > REPLY_SECONDS) ask_to_confirm();
    break;
  case PHASE_CONFIRMING:
    if (search.unanswered == 0 && search.balance == 0 && !search.has_failed) announce();
    search.has_failed |= search.unanswered == 0 || silence > CONFIRMATION_SECONDS;
  }
  if (search.has_failed) stop();
}
