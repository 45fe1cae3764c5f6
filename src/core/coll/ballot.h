/* What the ranks pool in a pass (pass.h), to learn whether a collective can go on. */
#ifndef MPILUA_CORE_COLL_BALLOT_H
#define MPILUA_CORE_COLL_BALLOT_H

#include "base/schedule.h"
#include "core/comm/absence.h"

enum {
  BALLOT_DISAGREES = 1,
  BALLOT_NEEDS_VERDICT = 2, /* something can still fail after the opening */
  BALLOT_UP_THE_TREE = 4,   /* operands are combined only on their way to rank 0 */
  BALLOT_IS_LARGE = 8,      /* some payload does not travel in the opening */
  BALLOT_HEAD_IS_LARGE = 16,
  BALLOT_IS_IRREGULAR = 32 /* at the end of a scope: some collective in it was given up */
};

typedef struct {
  uint64_t signature; /* a hash of all that must agree */
  int32_t culprit;    /* the absent rank, else the lowest that failed, else NOBODY */
  uint16_t flags;     /* set by any rank, set for all */
  uint16_t absent;    /* a Reason */
  /* The rest travels only if some of it is set. */
  union {
    struct {
      uint64_t sum; /* two numbers that the pass reduces, for whoever runs it */
      uint64_t maximum;
    };
    uint64_t scope; /* in their place if a rank is absent: as in its Absence */
  };
} Ballot;

static inline size_t ballot_size(const Ballot *ballot) {
  return ballot->sum || ballot->maximum ? sizeof *ballot : offsetof(Ballot, sum);
}

static inline bool ballot_is_clean(const Ballot *ballot) {
  return ballot->culprit == NOBODY && !ballot->absent && !(ballot->flags & BALLOT_DISAGREES);
}

static inline Ballot ballot_of_absence(const Absence *absence) {
  return (Ballot){
      .absent = (uint16_t)absence->reason, .culprit = absence->rank, .scope = absence->scope};
}

static inline bool ballot_outranks(const Ballot *theirs, const Ballot *mine) {
  if (theirs->absent != mine->absent) return theirs->absent > mine->absent;
  return theirs->culprit != NOBODY && (mine->culprit == NOBODY || theirs->culprit < mine->culprit);
}

/* Commutative, since all ranks must come to the same outcome. */
static inline void ballot_merge(Ballot *mine, const Ballot *theirs) {
  bool takes_theirs = ballot_outranks(theirs, mine);
  if (mine->absent || theirs->absent) {
    if (takes_theirs) *mine = *theirs;
    return;
  }
  if (takes_theirs) mine->culprit = theirs->culprit;
  mine->flags |= theirs->flags | (mine->signature == theirs->signature ? 0 : BALLOT_DISAGREES);
  mine->sum += theirs->sum;
  if (theirs->maximum > mine->maximum) mine->maximum = theirs->maximum;
}

#endif
