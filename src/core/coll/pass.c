#include "core/coll/pass.h"

#include "core/coll/peers.h"

/* The two blocks of a round. What the upper one has spreads over `places` ranks, its own first:
 * with the `span` first places having it, each sends it `span` places on, and the span doubles. */
typedef struct {
  int lower, upper; /* their first ranks */
  int upper_count;
  int64_t places;
  int64_t place; /* this rank's */
  int64_t span;  /* with which it receives; 0 in the upper block */
} Round;

/* False if there is no upper block. */
static bool find_round(const Comm *comm, int64_t distance, Round *round) {
  int64_t lower = comm->rank & ~(2 * distance - 1);
  int64_t count = comm->size - lower - distance;
  if (count <= 0) return false;
  if (count > distance) count = distance;
  *round = (Round){(int)lower, (int)(lower + distance), (int)count, count + distance, 0, 0};
  bool is_upper = comm->rank >= round->upper;
  round->place = is_upper ? comm->rank - round->upper : count + comm->rank - lower;
  for (int64_t span = count; span <= round->place; span *= 2) round->span = span;
  return true;
}

static int rank_at(const Round *round, int64_t place) {
  return (int)(place < round->upper_count ? round->upper + place
                                          : round->lower + place - round->upper_count);
}

static bool carries_operand(const Collective *collective) {
  const Pass *pass = &collective->pass;
  return pass->has_operand && ballot_is_clean(&pass->ballot) && !collective->has_failed;
}

static bool goes_up_the_tree(const Pass *pass) {
  return pass->ballot.flags & BALLOT_UP_THE_TREE;
}

static void send_on(Collective *collective, PeerSend *send, int rank, const Ballot *ballot,
                    const Payload *payload) {
  peers_send(collective, send, (PeerMessage){LANE_PASS, rank, ballot, payload, false});
}

/* All but the last send are done when this is. */
static bool send_own(Collective *collective, Operand *operand, const Round *round) {
  Pass *pass = &collective->pass;
  int rank = collective->comm->rank;
  if (pass->span == 0) {
    bool sends_operand =
        carries_operand(collective) && (!goes_up_the_tree(pass) || rank == round->upper);
    pass->sent = sends_operand ? operand->get(operand) : NULL;
    pass->span = round->upper_count;
  }
  if (round->span > 0) {
    if (round->span == round->upper_count)
      send_on(collective, &pass->own, rank + (int)pass->distance, &pass->ballot, pass->sent);
    return true;
  }
  for (; round->place + pass->span < round->places; pass->span *= 2) {
    if (!peers_have_sent(collective, &pass->own)) return false;
    int destination = rank_at(round, round->place + pass->span);
    bool wants_operand = !goes_up_the_tree(pass) || destination == round->lower;
    send_on(collective, &pass->own, destination, &pass->ballot, wants_operand ? pass->sent : NULL);
  }
  return true;
}

static bool forward(Collective *collective, const Round *round) {
  Pass *pass = &collective->pass;
  for (; round->span > 0 && round->place + pass->span < round->places; pass->span *= 2) {
    if (!peers_have_sent(collective, &pass->forwarded)) return false;
    send_on(collective, &pass->forwarded, rank_at(round, round->place + pass->span), &pass->theirs,
            goes_up_the_tree(pass) ? NULL : pass->received);
  }
  return peers_have_sent(collective, &pass->forwarded);
}

static bool run_round(Collective *collective, Operand *operand) {
  Pass *pass = &collective->pass;
  int rank = collective->comm->rank;
  Round round;
  if (!find_round(collective->comm, pass->distance, &round)) return true;
  int source = round.span ? rank_at(&round, round.place - round.span) : rank - (int)pass->distance;
  switch (pass->round_at) {
  case 0:
    pass->span = 0;
    AWAIT(pass->round_at, send_own(collective, operand, &round));
    AWAIT(pass->round_at,
          peers_receive(collective, LANE_PASS, source, &pass->message, &pass->theirs));
    ballot_merge(&pass->ballot, &pass->theirs);
    if (!carries_operand(collective) || (goes_up_the_tree(pass) && rank != round.lower))
      peers_drop(&pass->message);
    AWAIT(pass->round_at, peers_fetch(collective, pass->message, NULL, &pass->received));
    pass->span = 2 * round.span;
    AWAIT(pass->round_at, forward(collective, &round) && peers_have_sent(collective, &pass->own));
    pass->has_operand = pass->received != NULL;
    if (pass->received)
      operand->combine(operand, pass->received,
                       round.span ? RECEIVED_GOES_RIGHT : RECEIVED_GOES_LEFT);
    peers_drop(&pass->message);
  }
  return finished(&pass->round_at);
}

static void begin(Collective *collective, const Operand *operand) {
  Pass *pass = &collective->pass;
  pass->ballot = collective->ballot;
  pass->ballot.signature = collective->signature;
  pass->ballot.culprit = collective->has_failed ? collective->comm->rank : NOBODY;
  pass->has_operand = operand != NULL;
  collective->ballot = (Ballot){0};
}

/* A rank that is alone can afford a verdict every time. */
static void end(Collective *collective) {
  collective->agreed = collective->pass.ballot;
  collective->pending.has_opened = true;
  collective->needs_verdict |=
      collective->agreed.flags & BALLOT_NEEDS_VERDICT || collective->comm->size == 1;
}

bool pass_run(Collective *collective, Operand *operand) {
  Pass *pass = &collective->pass;
  switch (pass->at) {
  case 0:
    if (collective_is_over(collective)) return true;
    begin(collective, operand);
    for (pass->distance = 1; pass->distance < collective->comm->size; pass->distance *= 2)
      AWAIT(pass->at, run_round(collective, operand));
    end(collective);
  }
  return finished(&pass->at);
}
