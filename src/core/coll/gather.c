#include "core/coll/gather.h"

#include "core/coll/pass.h"
#include "core/coll/resume.h"

static void send_large(Collective *collective, Gather *gather, Payload *mine, int root) {
  const Comm *comm = collective->comm;
  bool sends = !collective_is_eager(collective, mine);
  int destinations = !sends ? 0 : root == EVERYONE ? comm->size : 1;
  direct_begin(&gather->large, (size_t)destinations);
  for (int turn = 0; turn < destinations; turn++)
    direct_send(collective, &gather->large,
                root == EVERYONE ? direct_rank_in_turn(comm, turn) : root, mine);
  if (collective_is_for(collective, root))
    gather->large.expected = (size_t)comm->size - gather->small.delivered - sends;
}

bool gather_run(Collective *collective, Gather *gather, Payload *mine, int root, Sink *sink) {
  switch (gather->at) {
  case 0:
    if (collective_is_eager(collective, mine))
      concatenation_add(collective, &gather->small, collective->comm->rank, mine);
    else
      collective->ballot.flags |= BALLOT_IS_LARGE | BALLOT_NEEDS_VERDICT;
    AWAIT(gather->at, concatenation_run(collective, &gather->small, root, sink));
    if (!(collective->agreed.flags & BALLOT_IS_LARGE)) break;
    /* A rank that lost the small ones for lack of memory does not know how many are to come. */
    AWAIT(gather->at, pass_agree(collective));
    if (collective_is_over(collective)) break;
    send_large(collective, gather, mine, root);
    AWAIT(gather->at, direct_finish(collective, &gather->large, sink));
  }
  return finished(&gather->at);
}
