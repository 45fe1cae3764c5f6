#include "core/coll/reduce.h"

#include "core/coll/pass.h"
#include "core/coll/peers.h"

/* Rank 0 alone knows whether there is a result, and what can go wrong in taking it. */
static void take_stock(Collective *collective, Reduce *reduce, Operand *operand) {
  Payload *result = reduce->result = pass_has_result(collective) ? operand->get(operand) : NULL;
  if (!result || result->fragile || !collective_is_eager(collective, result))
    reduce->outcome.flags = BALLOT_NEEDS_VERDICT;
}

/* The distance to a rank's farthest child in the binomial tree. */
static int widest_reach(const Comm *comm) {
  if (comm->rank > 0) return (comm->rank & -comm->rank) / 2;
  return comm->size > 1 ? 1 << (schedule_rounds(SCHEDULE_REDUCE, comm->size) - 1) : 0;
}

static void send_down(Collective *collective, Reduce *reduce, int root) {
  int child = collective->comm->rank + reduce->distance;
  bool wants_result = root == EVERYONE || (root >= child && root - child < reduce->distance);
  peers_send(collective, &reduce->send,
             (PeerMessage){LANE_PASS, child, &reduce->outcome, wants_result ? reduce->result : NULL,
                           false});
}

bool reduce_run(Collective *collective, Reduce *reduce, Operand *operand, int root) {
  const Comm *comm = collective->comm;
  switch (reduce->at) {
  case 0:
    AWAIT(reduce->at, pass_run(collective, operand));
    if (collective_is_over(collective)) break;
    if (!(collective->agreed.flags & BALLOT_UP_THE_TREE)) {
      collective->lacks_operand = !pass_has_result(collective);
      if (!collective->lacks_operand && collective_is_for(collective, root))
        operand->deliver(operand, NULL);
      break;
    }
    if (comm->rank == 0) {
      take_stock(collective, reduce, operand);
    } else {
      AWAIT(reduce->at, peers_receive(collective, LANE_PASS, comm->rank & (comm->rank - 1),
                                      &reduce->message, &reduce->outcome));
      AWAIT(reduce->at, peers_fetch(collective, reduce->message, NULL, &reduce->result));
    }
    collective->needs_verdict |= reduce->outcome.flags & BALLOT_NEEDS_VERDICT;
    for (reduce->distance = widest_reach(comm); reduce->distance > 0; reduce->distance /= 2) {
      if (reduce->distance < comm->size - comm->rank) send_down(collective, reduce, root);
      AWAIT(reduce->at, peers_have_sent(collective, &reduce->send));
    }
    if (reduce->result && collective_is_for(collective, root))
      operand->deliver(operand, comm->rank == 0 ? NULL : reduce->result);
    peers_drop(&reduce->message);
  }
  return finished(&reduce->at);
}
