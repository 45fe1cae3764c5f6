#include "core/coll/vcollective.h"

#include <stdlib.h>
#include <string.h>

#include "core/coll/pass.h"
#include "core/coll/resume.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"
#include "core/support/quirks.h"

static bool sends_to_each(Pattern pattern) {
  return pattern == PATTERN_SCATTER || pattern == PATTERN_ALLTOALL;
}

static Span block_to(const VCollective *blocks, int rank) {
  if (!blocks->sent || (blocks->pattern == PATTERN_GATHER && rank != blocks->root))
    return (Span){0};
  return blocks->sent[sends_to_each(blocks->pattern) ? rank : 0];
}

static Span block_from(const VCollective *blocks, int rank) {
  if (blocks->pattern == PATTERN_SCATTER)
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

static void add_pairwise(const Collective *collective, VCollective *blocks) {
  const Comm *comm = collective->comm;
  for (int64_t distance = 1; distance < comm->size; distance++) {
    int destination = (int)((comm->rank + distance) % comm->size);
    int source = (int)((comm->rank + comm->size - distance) % comm->size);
    bulk_add_send(collective, &blocks->bulk, destination, block_to(blocks, destination));
    bulk_add_receive(collective, &blocks->bulk, source, block_from(blocks, source));
  }
}

static VSide side_of(const Span *list, int count) {
  VSide side = {list ? list->data : NULL, allocate_or_abort(2 * (size_t)count * sizeof(int)), NULL};
  side.offsets = side.counts + count;
  for (int i = 0; list && i < count; i++) {
    side.counts[i] = (int)list[i].size;
    side.offsets[i] = (int)((char *)list[i].data - (char *)side.base);
  }
  return side;
}

/* A rank's own block is copied apart from this. */
static int start_mpi(const Comm *comm, const VCollective *blocks, VSide out, VSide in,
                     MPI_Request *request) {
  bool is_root = comm->rank == blocks->root;
  switch (blocks->pattern) {
  case PATTERN_GATHER:
    return MPI_Igatherv(is_root ? MPI_IN_PLACE : out.base, *out.counts, MPI_BYTE, in.base,
                        in.counts, in.offsets, MPI_BYTE, blocks->root, comm->bulk, request);
  case PATTERN_ALLGATHER:
    return MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, in.base, in.counts, in.offsets, MPI_BYTE,
                           comm->bulk, request);
  case PATTERN_SCATTER:
    return MPI_Iscatterv(out.base, out.counts, out.offsets, MPI_BYTE,
                         is_root ? MPI_IN_PLACE : in.base, *in.counts, MPI_BYTE, blocks->root,
                         comm->bulk, request);
  default:
    out.counts[comm->rank] = in.counts[comm->rank] = 0;
    return MPI_Ialltoallv(out.base == in.base ? quirks_empty_buffer() : out.base, out.counts,
                          out.offsets, MPI_BYTE, in.base, in.counts, in.offsets, MPI_BYTE,
                          comm->bulk, request);
  }
}

static int sent_count(const Comm *comm, const VCollective *blocks) {
  return sends_to_each(blocks->pattern) ? comm->size : 1;
}

static int received_count(const Comm *comm, const VCollective *blocks) {
  return blocks->pattern == PATTERN_SCATTER ? 1 : comm->size;
}

static void add_by_mpi(const Comm *comm, VCollective *blocks) {
  blocks->out = side_of(blocks->sent, sent_count(comm, blocks));
  blocks->in = side_of(blocks->received, received_count(comm, blocks));
  MPI_Request request = MPI_REQUEST_NULL;
  int code = start_mpi(comm, blocks, blocks->out, blocks->in, &request);
  bulk_add_request(&blocks->bulk, code, &request);
  for (int rank = 0; rank < comm->size; rank++) {
    size_t bytes = rank == comm->rank ? 0 : block_to(blocks, rank).size;
    counters.messages += bytes > 0;
    counters.bytes += bytes;
  }
}

static void copy_own_block(const Comm *comm, const VCollective *blocks) {
  Span sent = block_to(blocks, comm->rank);
  Span received = block_from(blocks, comm->rank);
  if (received.size && sent.size && sent.data != received.data)
    memcpy(received.data, sent.data, sent.size);
}

static uint64_t largest_extent(const Comm *comm, const VCollective *blocks) {
  uint64_t sent = extent(blocks->sent, sent_count(comm, blocks));
  uint64_t received = extent(blocks->received, received_count(comm, blocks));
  return sent > received ? sent : received;
}

bool vcollective_run(Collective *collective, VCollective *blocks) {
  const Comm *comm = collective->comm;
  switch (blocks->at) {
  case 0:
    collective->ballot.maximum = largest_extent(comm, blocks);
    AWAIT(blocks->at, pass_agree(collective));
    if (collective_is_over(collective)) break;
    collective->needs_verdict = false;
    AWAIT(blocks->at, queue_is_turn(&collective->pending));
    copy_own_block(comm, blocks);
    if (collective->agreed.maximum <= comm->channel->segment)
      add_by_mpi(comm, blocks);
    else
      add_pairwise(collective, blocks);
    AWAIT(blocks->at, bulk_run(collective, &blocks->bulk));
    free(blocks->out.counts);
    free(blocks->in.counts);
  }
  return finished(&blocks->at);
}
