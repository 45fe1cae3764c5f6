#include "core/tree.h"

#include "core/manifest.h"
#include "core/packet.h"

typedef struct {
  Call *call;
  Cargo *cargo;
  Ballot ballot;
  int rank;
  int size;
  int half;  /* the first rank of the upper subtree at the top */
  int reach; /* this rank's subtree ends before rank + reach */
  Parcel *result;
  Arrival *holder; /* of the result, if it came from above */
} Pass;

static bool outranks(const Ballot *theirs, const Ballot *mine) {
  if (theirs->absent != mine->absent) return theirs->absent > mine->absent;
  return theirs->culprit != NOBODY && (mine->culprit == NOBODY || theirs->culprit < mine->culprit);
}

/* Commutative, since the two ranks at the top must come to the same ballot. */
static void merge(Ballot *mine, const Ballot *theirs) {
  bool takes_theirs = outranks(theirs, mine);
  if (mine->absent || theirs->absent) {
    if (takes_theirs) *mine = *theirs;
    return;
  }
  if (takes_theirs) mine->culprit = theirs->culprit;
  mine->flags |= theirs->flags | (mine->signature == theirs->signature ? 0 : BALLOT_DISAGREES);
  mine->sum += theirs->sum;
  if (theirs->maximum > mine->maximum) mine->maximum = theirs->maximum;
}

static void own_up(Pass *pass) {
  if (!pass->call->has_failed || pass->ballot.absent) return;
  if (pass->ballot.culprit == NOBODY || pass->rank < pass->ballot.culprit)
    pass->ballot.culprit = pass->rank;
}

static bool carries(const Pass *pass) {
  return pass->cargo && ballot_is_clean(&pass->ballot) && !pass->call->has_failed;
}

static Parcel *pack(Pass *pass) {
  return carries(pass) ? pass->cargo->pack(pass->cargo) : NULL;
}

static Parcel *open_if(bool wanted, Pass *pass, Arrival *arrival) {
  return wanted && carries(pass) ? packet_open(pass->call, arrival, NULL) : NULL;
}

static bool audience_is_in(const Pass *pass, int first, int count) {
  if (!pass->cargo) return false;
  int audience = pass->cargo->audience;
  return audience == EVERYONE || (audience >= first && audience - first < count);
}

static Arrival *receive_and_merge(Pass *pass, int rank) {
  Ballot theirs;
  Arrival *arrival = packet_receive(pass->call, rank, &theirs);
  merge(&pass->ballot, &theirs);
  return arrival;
}

static void collect_from_children(Pass *pass) {
  for (int round = 0; 1 << round < pass->reach; round++) {
    Step step = schedule_step(SCHEDULE_REDUCE, pass->size, pass->rank, round);
    if (step.receive_from == NOBODY) return;
    Arrival *arrival = receive_and_merge(pass, step.receive_from);
    Parcel *parcel = open_if(true, pass, arrival);
    if (parcel) pass->cargo->absorb(pass->cargo, parcel, step.placement);
    arrival_free(arrival, OUTCOME_DROPPED);
  }
}

static void receive_outcome(Pass *pass, int rank) {
  pass->holder = packet_receive(pass->call, rank, &pass->ballot);
  pass->result = open_if(true, pass, pass->holder);
}

static void send_outcome(Pass *pass, int rank, int reach) {
  const Parcel *parcel = audience_is_in(pass, rank, reach) ? pass->result : NULL;
  packet_send(pass->call, &(Packet){.rank = rank, .ballot = &pass->ballot, .parcel = parcel});
}

static void report_to_parent(Pass *pass) {
  int parent = pass->rank - pass->reach;
  Parcel *parcel = pack(pass);
  own_up(pass);
  packet_send(pass->call, &(Packet){.rank = parent, .ballot = &pass->ballot, .parcel = parcel});
  receive_outcome(pass, parent);
}

/* Rank 0 alone has combined the two halves, so it alone knows how that went. */
static void announce_result(Pass *pass) {
  pass->result = pack(pass);
  own_up(pass);
  if (pass->result && (pass->result->fragile ||
                       !manifest_not_needed(pass->result, pass->call->comm->family->ride_limit)))
    pass->ballot.flags |= BALLOT_NEEDS_VERDICT;
  send_outcome(pass, pass->half, pass->half);
}

static bool combines_once(const Pass *pass) {
  return ballot_is_clean(&pass->ballot) && pass->ballot.flags & BALLOT_COMBINES_ONCE;
}

static void swap_halves(Pass *pass) {
  bool is_lower = pass->rank == 0;
  int partner = is_lower ? pass->half : 0;
  Parcel *mine = is_lower && combines_once(pass) ? NULL : pack(pass);
  own_up(pass);
  Shipment shipment;
  packet_start(pass->call, &(Packet){.rank = partner, .ballot = &pass->ballot, .parcel = mine},
               &shipment);
  Arrival *arrival = receive_and_merge(pass, partner);
  bool once = combines_once(pass);
  bool combines = once ? is_lower : audience_is_in(pass, pass->rank, pass->half);
  Parcel *theirs = open_if(combines, pass, arrival);
  if (!theirs) arrival_free(arrival, OUTCOME_DROPPED);
  packet_finish(pass->call, partner, &shipment);
  if (theirs) {
    pass->cargo->absorb(pass->cargo, theirs, is_lower ? RECEIVED_GOES_RIGHT : RECEIVED_GOES_LEFT);
    arrival_free(arrival, OUTCOME_DROPPED);
  }
  if (!once)
    pass->result = theirs ? pack(pass) : NULL;
  else if (is_lower)
    announce_result(pass);
  else
    receive_outcome(pass, 0);
}

static void run(Pass *pass) {
  pass->half = 1 << (schedule_rounds(SCHEDULE_REDUCE, pass->size) - 1);
  pass->reach = pass->rank == 0 ? pass->half : pass->rank & -pass->rank;
  collect_from_children(pass);
  if (pass->reach == pass->half)
    swap_halves(pass);
  else
    report_to_parent(pass);
  for (int distance = pass->reach / 2; distance > 0; distance /= 2)
    if (distance < pass->size - pass->rank) send_outcome(pass, pass->rank + distance, distance);
}

static void run_alone(Pass *pass) {
  pass->result = pack(pass);
  own_up(pass);
  pass->ballot.flags |= BALLOT_NEEDS_VERDICT;
}

bool tree_pass(Call *call, Cargo *cargo) {
  if (!ballot_is_clean(&call->agreed)) return false;
  Pass pass = {.call = call,
               .cargo = cargo,
               .ballot = call->ballot,
               .rank = call->comm->rank,
               .size = call->comm->size};
  if (pass.size == 1)
    run_alone(&pass);
  else
    run(&pass);
  call->agreed = pass.ballot;
  call->ballot = (Ballot){.culprit = NOBODY};
  call->is_open = true;
  if (pass.ballot.flags & BALLOT_NEEDS_VERDICT) call->needs_verdict = true;
  if (pass.result && carries(&pass) && audience_is_in(&pass, pass.rank, 1))
    cargo->deliver(cargo, pass.result);
  arrival_free(pass.holder, OUTCOME_DROPPED);
  return ballot_is_clean(&call->agreed);
}
