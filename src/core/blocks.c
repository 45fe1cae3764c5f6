#include "core/blocks.h"

#include <stdlib.h>
#include <string.h>

#include "core/bulk.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"

static bool sends_to_each(Pattern pattern) {
  return pattern == BLOCKS_SCATTER || pattern == BLOCKS_ALLTOALL;
}

static Span block_to(const Blocks *blocks, int rank) {
  if (!blocks->sent || (blocks->pattern == BLOCKS_GATHER && rank != blocks->root)) return (Span){0};
  return blocks->sent[sends_to_each(blocks->pattern) ? rank : 0];
}

static Span block_from(const Blocks *blocks, int rank) {
  if (blocks->pattern == BLOCKS_SCATTER)
    return rank == blocks->root ? *blocks->received : (Span){0};
  return blocks->received ? blocks->received[rank] : (Span){0};
}

/* The bytes of blocks that follow each other in memory; more than any segment if they do not. */
static uint64_t extent(const Span *list, int count) {
  uint64_t total = 0;
  for (int i = 0; list && i < count; total += list[i++].size)
    if ((char *)list[i].data != (char *)list[0].data + total) return UINT64_MAX;
  return total;
}

static void move_pairwise(const Comm *comm, const Blocks *blocks) {
  Traffic traffic;
  bulk_begin(&traffic, comm);
  for (int64_t distance = 1; distance < comm->size; distance++) {
    int destination = (int)((comm->rank + distance) % comm->size);
    int source = (int)((comm->rank + comm->size - distance) % comm->size);
    stream_add(&traffic.sends, destination, block_to(blocks, destination));
    stream_add(&traffic.receives, source, block_from(blocks, source));
  }
  bulk_run(&traffic);
}

/* A list of blocks as MPI wants it. */
typedef struct {
  void *base;
  int *counts;
  int *offsets;
} Side;

static Side side_of(const Span *list, int count) {
  Side side = {list ? list->data : NULL, allocate_or_abort(2 * (size_t)count * sizeof(int)), NULL};
  side.offsets = side.counts + count;
  for (int i = 0; list && i < count; i++) {
    side.counts[i] = (int)list[i].size;
    side.offsets[i] = (int)((char *)list[i].data - (char *)side.base);
  }
  return side;
}

/* A rank's own block is copied apart from this. */
static int start_mpi(const Comm *comm, const Blocks *blocks, Side out, Side in,
                     MPI_Request *request) {
  bool is_root = comm->rank == blocks->root;
  switch (blocks->pattern) {
  case BLOCKS_GATHER:
    return MPI_Igatherv(is_root ? MPI_IN_PLACE : out.base, *out.counts, MPI_BYTE, in.base,
                        in.counts, in.offsets, MPI_BYTE, blocks->root, comm->bulk, request);
  case BLOCKS_ALLGATHER:
    return MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, in.base, in.counts, in.offsets, MPI_BYTE,
                           comm->bulk, request);
  case BLOCKS_SCATTER:
    return MPI_Iscatterv(out.base, out.counts, out.offsets, MPI_BYTE,
                         is_root ? MPI_IN_PLACE : in.base, *in.counts, MPI_BYTE, blocks->root,
                         comm->bulk, request);
  default:
    out.counts[comm->rank] = in.counts[comm->rank] = 0;
    /* MPICH rejects equal pointers even when all counts are 0, which is when they can be equal. */
    return MPI_Ialltoallv(out.base == in.base ? out.counts : out.base, out.counts, out.offsets,
                          MPI_BYTE, in.base, in.counts, in.offsets, MPI_BYTE, comm->bulk, request);
  }
}

static int sent_count(const Comm *comm, const Blocks *blocks) {
  return sends_to_each(blocks->pattern) ? comm->size : 1;
}

static int received_count(const Comm *comm, const Blocks *blocks) {
  return blocks->pattern == BLOCKS_SCATTER ? 1 : comm->size;
}

static void move_by_mpi(const Comm *comm, const Blocks *blocks) {
  Side out = side_of(blocks->sent, sent_count(comm, blocks));
  Side in = side_of(blocks->received, received_count(comm, blocks));
  MPI_Request request = MPI_REQUEST_NULL;
  bulk_await(start_mpi(comm, blocks, out, in, &request), &request);
  free(out.counts);
  free(in.counts);
  for (int rank = 0; rank < comm->size; rank++) {
    size_t bytes = rank == comm->rank ? 0 : block_to(blocks, rank).size;
    counters.messages += bytes > 0;
    counters.bytes += bytes;
  }
}

static void copy_own_block(const Comm *comm, const Blocks *blocks) {
  Span sent = block_to(blocks, comm->rank);
  Span received = block_from(blocks, comm->rank);
  if (received.size && sent.size && sent.data != received.data)
    memcpy(received.data, sent.data, sent.size);
}

void blocks_move(Call *call, const Blocks *blocks) {
  const Comm *comm = call->comm;
  uint64_t sent = extent(blocks->sent, sent_count(comm, blocks));
  uint64_t received = extent(blocks->received, received_count(comm, blocks));
  call->ballot.maximum = sent > received ? sent : received;
  if (!call_agree(call)) return;
  call->needs_verdict = false;
  copy_own_block(comm, blocks);
  if (call->agreed.maximum <= comm->family->segment)
    move_by_mpi(comm, blocks);
  else
    move_pairwise(comm, blocks);
}
