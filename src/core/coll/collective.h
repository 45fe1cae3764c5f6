/* The state of one collective on one rank. It succeeds on all ranks or fails on all.
 *
 * Every collective opens with the same pass (pass.h), in which the ranks pool their ballots. A rank
 * that fails notes that here and carries on through its algorithm; the next pass tells the others.
 * run.h starts and ends it. */
#ifndef MPILUA_CORE_COLL_COLLECTIVE_H
#define MPILUA_CORE_COLL_COLLECTIVE_H

#include "core/coll/ballot.h"
#include "core/comm/queue.h"
#include "core/comm/stuck.h"
#include "core/transport/manifest.h"

typedef struct {
  Send send;
  int rank;
} PeerSend;

/* Where a pass has got to. */
typedef struct {
  int at, round_at;
  int64_t distance, span;
  Ballot ballot, theirs;
  bool has_operand; /* it covers all the ranks that `ballot` does */
  Payload *sent, *received;
  Message *message;
  PeerSend own, forwarded;
} Pass;

typedef struct Collective Collective;

/* A function as in resume.h. */
typedef bool (*Algorithm)(Collective *collective);

struct Collective {
  Pending pending;
  Comm *comm;
  uint64_t signature;
  Ballot ballot; /* what this rank brings to the next pass */
  Ballot agreed; /* the outcome of the last pass */
  bool needs_verdict;
  bool has_failed;    /* on this rank, for `cause` */
  bool lacks_operand; /* since another rank failed before it could send its own */
  Buffer cause;
  Buffer error; /* once it is done: empty unless it failed. The same on all ranks that took part */
  Description (*describe)(Collective *collective); /* asked only after a failure */

  Algorithm algorithm;
  int at;
  Pass pass;
  struct Report *report;
};

/* This rank's share of a value that is combined across the ranks. The functions report trouble
 * through collective_fail. */
typedef struct Operand {
  /* The value so far, good until the next call of any of the three. NULL after a failure. */
  Payload *(*get)(struct Operand *operand);
  void (*combine)(struct Operand *operand, Payload *received, Placement placement);
  /* Gives a rank the result of a reduction: that payload, or with NULL its own value so far. */
  void (*deliver)(struct Operand *operand, Payload *result);
} Operand;

/* Where the payloads of a collective end up. `take` reports trouble through collective_fail. */
typedef struct Sink {
  void (*take)(struct Sink *sink, int rank, Payload *payload);
  const Payload *landing; /* optional; see manifest_place_pieces */
} Sink;

/* In place of a root. */
enum { EVERYONE = NOBODY };

/* Before it starts: adds to what must be the same on all ranks. */
static inline void collective_require(Collective *collective, uint64_t value) {
  uint64_t mixed = (collective->signature ^ value) * UINT64_C(0x9E3779B97F4A7C15);
  collective->signature = (mixed ^ mixed >> 29) + 1;
}

void collective_require_text(Collective *collective, const char *text, size_t size);

/* The first cause counts. */
void collective_fail(Collective *collective, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void collective_fail_with(Collective *collective, const char *cause, size_t size);
void collective_lack_memory(Collective *collective, int sender);

/* Has a pass told all ranks that it has failed? */
static inline bool collective_is_over(const Collective *collective) {
  return !ballot_is_clean(&collective->agreed);
}

/* Has nothing gone wrong that this rank knows of? */
static inline bool collective_is_sound(const Collective *collective) {
  return !collective->has_failed && !collective->lacks_operand && !collective_is_over(collective);
}

static inline bool collective_is_for(const Collective *collective, int root) {
  return root == EVERYONE || root == collective->comm->rank;
}

static inline bool collective_is_eager(const Collective *collective, const Payload *payload) {
  return manifest_not_needed(payload, collective->comm->channel->eager_limit);
}

#endif
