/* A pass: an allreduce of the ranks' ballots by recursive doubling, with an operand if there is
 * one.
 *
 * In round k, each aligned block of 2^k ranks swaps what it has with the block beside it. Where the
 * upper block is cut short by the end of the ranks, too few are in it to serve the lower one, and
 * what they send is passed on along a binomial tree.
 *
 * Cost: ceil(log2 P) rounds of one message a rank. If P is no power of two, some ranks send up to
 * twice as many, and the longest path has up to twice as many hops.
 * Order: op(lower, upper), so on every rank 5 ranks give ((0 1) (2 3)) 4, as a binomial tree does.
 * With BALLOT_UP_THE_TREE the operands take only that tree's edges, and rank 0 alone has them all.
 *
 * The outcome is the same on all ranks, unless one is absent, which all learn. So it leaves out
 * failures during the pass. A rank that has one sends no more operands, and those that needed them
 * end without theirs; a later pass must find the cause. */
#ifndef MPILUA_CORE_COLL_PASS_H
#define MPILUA_CORE_COLL_PASS_H

#include "core/coll/collective.h"

/* As in resume.h. `operand` is optional. It does nothing if the collective is over. */
bool pass_run(Collective *collective, Operand *operand);

static inline bool pass_agree(Collective *collective) {
  return pass_run(collective, NULL);
}

/* After a pass: does this rank's operand cover all ranks? */
static inline bool pass_has_result(const Collective *collective) {
  return collective->pass.has_operand && !collective->has_failed && !collective_is_over(collective);
}

#endif
