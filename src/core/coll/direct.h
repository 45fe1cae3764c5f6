/* Payloads that go straight from the rank that has them to each rank that wants them, after the
 * opening. A rank starts all its sends, and then takes what comes in any order. */
#ifndef MPILUA_CORE_COLL_DIRECT_H
#define MPILUA_CORE_COLL_DIRECT_H

#include "core/coll/collective.h"

/* A payload for one rank. */
typedef struct {
  int rank;
  Payload payload;
} Entry;

/* Start with a zeroed one. */
typedef struct {
  PeerSend *sends;
  size_t count;
  size_t done;
  Payload *own;
  bool is_confirmed; /* as in PeerMessage */
  size_t expected;   /* how many other ranks send to this one */
  int at;
  Message *message;
  Payload *received;
} Direct;

void direct_begin(Direct *direct, size_t most_sends);
void direct_send(Collective *collective, Direct *direct, int rank, Payload *payload);
/* Begins, and sends each rank its own of a list that has one for each, in order. */
void direct_send_to_each(Collective *collective, Direct *direct, Entry *entries);
/* As in resume.h. */
bool direct_finish(Collective *collective, Direct *direct, Sink *sink);

/* Each rank starts with its neighbour, so that they do not all turn to rank 0 first. */
static inline int direct_rank_in_turn(const Comm *comm, int turn) {
  return (int)(((int64_t)comm->rank + turn) % comm->size);
}

#endif
