#include "core/coll/bulk.h"

#include "core/support/counters.h"
#include "core/support/fatal.h"

static void add(const Comm *comm, Stream *stream, StreamKind kind, int rank, Span bytes) {
  stream->handle = comm->bulk;
  stream->kind = kind;
  stream->segment = comm->channel->segment;
  if (rank != NOBODY) stream_add(stream, rank, bytes);
}

void bulk_add_send(const Collective *collective, Bulk *bulk, int destination, Span bytes) {
  add(collective->comm, &bulk->sends, STREAM_SEND, destination, bytes);
}

void bulk_add_receive(const Collective *collective, Bulk *bulk, int source, Span bytes) {
  add(collective->comm, &bulk->receives, STREAM_RECEIVE, source, bytes);
}

static uint64_t children_in_tree(const Comm *comm, int root) {
  int rank = (int)(((int64_t)comm->rank - root + comm->size) % comm->size);
  uint64_t children = 0;
  for (int round = 0; round < schedule_rounds(SCHEDULE_REDUCE, comm->size); round++)
    children += schedule_step(SCHEDULE_REDUCE, comm->size, rank, round).receive_from != NOBODY;
  return children;
}

void bulk_add_broadcast(const Collective *collective, Bulk *bulk, int root, Span bytes) {
  size_t before = bulk->receives.segments;
  uint64_t children = children_in_tree(collective->comm, root);
  add(collective->comm, &bulk->receives, STREAM_BROADCAST, root, bytes);
  counters.messages += children * (bulk->receives.segments - before);
  counters.bytes += children * bytes.size;
}

void bulk_add_request(Bulk *bulk, int code, const MPI_Request *request) {
  fatal_check_mpi(code);
  stream_adopt(&bulk->receives, *request);
}

bool bulk_run(Collective *collective, Bulk *bulk) {
  if (!bulk->is_running) {
    if (!queue_is_turn(&collective->pending)) return false;
    if (bulk->receives.segments) stream_start(&bulk->receives);
    if (bulk->sends.segments) stream_start(&bulk->sends);
  }
  bulk->is_running = bulk->sends.is_active || bulk->receives.is_active;
  collective->pending.steps += !bulk->is_running;
  return !bulk->is_running;
}

bool bulk_swap(Collective *collective, Bulk *bulk, int destination, Span sent, int source,
               Span received) {
  if (!bulk->is_swapping) {
    bulk_add_send(collective, bulk, destination, sent);
    bulk_add_receive(collective, bulk, source, received);
  }
  bulk->is_swapping = !bulk_run(collective, bulk);
  return !bulk->is_swapping;
}
