/* The ranks whose next move could end a wait: its edges in the graph of who waits for whom. */
#ifndef MPILUA_CORE_COMM_PARTNERS_H
#define MPILUA_CORE_COMM_PARTNERS_H

#include "core/comm/scope.h"

/* Start with a zeroed one. */
typedef struct {
  Channel *channel;
  bool spans_channels;
  bool has_wildcard;
  bool has_collective;
  Scope *scope;    /* the innermost that covers the wait and has not failed */
  uint64_t *ranks; /* a bitset over the channel */
} Partners;

void partners_add(Partners *partners, const Comm *comm, int rank);
/* All the other ranks, for a wildcard. */
void partners_add_all(Partners *partners, const Comm *comm);
/* Appends " for rank 3", " for any of ranks 1-2" or " for any rank", as numbered in the world. */
void partners_describe(const Partners *partners, Buffer *text);
void partners_free(Partners *partners);

/* Appends "rank 3" or "ranks 0-2,5" for a bitset over the channel that is not empty. */
void partners_name_ranks(const Channel *channel, const uint64_t *ranks, Buffer *text);

#endif
