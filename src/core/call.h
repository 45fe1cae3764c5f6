/* One collective call, from its opening to its verdict. It succeeds on all ranks or fails on all.
 *
 * Every call opens with the same pass over the binomial tree (tree.h), in which the ranks pool
 * their ballots. A rank that fails notes that with call_fail and carries on through the schedule;
 * the next pass tells the others. */
#ifndef MPILUA_CORE_CALL_H
#define MPILUA_CORE_CALL_H

#include "base/schedule.h"
#include "core/presence.h"

enum {
  BALLOT_DISAGREES = 1,
  BALLOT_NEEDS_VERDICT = 2, /* something can still fail after the opening */
  BALLOT_COMBINES_ONCE = 4, /* the operator must not run on both sides of the top of the tree */
  BALLOT_IS_LARGE = 8,      /* some data does not ride in the opening */
  BALLOT_IS_IRREGULAR = 16  /* at the end of a scope: some collective in it was given up */
};

typedef struct {
  uint64_t signature; /* a hash of all that must agree */
  int32_t culprit;    /* the absent rank, else the lowest that failed, else NOBODY */
  uint16_t flags;     /* set by any rank, set for all */
  uint16_t absent;    /* a Reason */
  /* These two travel only if one is set. */
  uint64_t sum;
  uint64_t maximum; /* if a rank is absent: the scope that it left */
} Ballot;

/* How a rank's call shows in an error. */
typedef struct {
  const char *name;
  const char *site;    /* "job.lua:12" */
  const char *details; /* "root 2, mpi.SUM", or empty */
} Description;

typedef struct Call {
  Comm *comm;
  Ballot ballot; /* what this rank brings to the next pass */
  Ballot agreed; /* the outcome of the last pass */
  bool is_open;
  bool needs_verdict;
  bool has_failed; /* on this rank, for `cause` */
  Buffer cause;
  Description (*describe)(struct Call *call); /* asked only after a failure */
} Call;

void call_begin(Call *call, Comm *comm, const char *name, Description (*describe)(Call *call));
/* Before the opening: adds to what must be the same on all ranks. */
void call_require(Call *call, uint64_t value);
void call_require_text(Call *call, const char *text, size_t size);

/* The first cause counts. */
void call_fail(Call *call, const char *format, ...) __attribute__((format(printf, 2, 3)));
void call_fail_with(Call *call, const char *cause, size_t size);

static inline bool ballot_is_clean(const Ballot *ballot) {
  return ballot->culprit == NOBODY && !ballot->absent && !(ballot->flags & BALLOT_DISAGREES);
}

/* Has nothing gone wrong that this rank knows of? */
static inline bool call_is_sound(const Call *call) {
  return !call->has_failed && ballot_is_clean(&call->agreed);
}

/* Was the lowest rank that failed by itself another one? */
static inline bool call_failed_elsewhere(const Call *call) {
  const Ballot *agreed = &call->agreed;
  return !agreed->absent && agreed->culprit != NOBODY && agreed->culprit != call->comm->rank;
}

/* A pass with no data: the opening, or a later check. False, on all ranks, if the call is over. */
bool call_agree(Call *call);

/* Runs whatever passes are still owed. If the call failed, returns false with the message, the same
 * on all ranks that took part, appended to `message`. */
bool call_end(Call *call, Buffer *message);

#endif
