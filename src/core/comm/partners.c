#include "core/comm/partners.h"

#include <stdlib.h>

#include "base/bitset.h"
#include "base/ranks.h"
#include "core/support/fatal.h"

enum { MOST_RANGES = 8 };

void partners_add(Partners *partners, const Comm *comm, int rank) {
  if (!partners->channel) {
    partners->channel = comm->channel;
    partners->ranks = allocate_or_abort(bitset_words(comm->channel->size) * sizeof(uint64_t));
  }
  partners->spans_channels |= comm->channel != partners->channel;
  if (partners->spans_channels) return;
  Scope *scope = scope_around(comm);
  if (scope && (!partners->scope || scope->depth > partners->scope->depth)) partners->scope = scope;
  bitset_add(partners->ranks, comm_channel_rank(comm, rank));
}

void partners_add_all(Partners *partners, const Comm *comm) {
  partners->has_wildcard = true;
  for (int rank = 0; rank < comm->size; rank++)
    if (rank != comm->rank) partners_add(partners, comm, rank);
}

static int ascending(const void *left, const void *right) {
  return *(const int *)left - *(const int *)right;
}

void partners_name_ranks(const Channel *channel, const uint64_t *ranks, Buffer *text) {
  size_t words = bitset_words(channel->size);
  Buffer list = {0};
  for (int rank = -1; (rank = bitset_next(ranks, words, rank + 1)) >= 0;)
    fatal_check_memory(
        buffer_append(&list, &(int){channel_world_rank(channel, rank)}, sizeof(int)));
  if (!list.data) return;
  qsort(list.data, list.size / sizeof(int), sizeof(int), ascending);
  fatal_check_memory(
      ranks_format(text, (int *)(void *)list.data, list.size / sizeof(int), MOST_RANGES));
  buffer_free(&list);
}

void partners_describe(const Partners *partners, Buffer *text) {
  size_t words = bitset_words(partners->channel->size);
  int first = bitset_next(partners->ranks, words, 0);
  if (first < 0) return;
  bool are_several = bitset_next(partners->ranks, words, first + 1) >= 0;
  bool is_anyone = are_several && partners->has_wildcard;
  fatal_check_memory(buffer_format(text, " for %s",
                                   is_anyone     ? "any rank"
                                   : are_several ? "any of "
                                                 : ""));
  if (!is_anyone) partners_name_ranks(partners->channel, partners->ranks, text);
}

void partners_free(Partners *partners) {
  free(partners->ranks);
}
