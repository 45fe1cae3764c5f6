#include "core/bulk.h"

#include "base/schedule.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"
#include "core/transport/wait.h"

void bulk_begin(Traffic *traffic, const Comm *comm) {
  traffic->receives = (Stream){.channel = comm->bulk, .segment = comm->family->segment};
  traffic->sends = traffic->receives;
  traffic->sends.sending = true;
}

static bool has_moved(void *context) {
  Traffic *traffic = context;
  return !traffic->sends.active && !traffic->receives.active;
}

void bulk_run(Traffic *traffic) {
  if (traffic->receives.segments) stream_start(&traffic->receives);
  if (traffic->sends.segments) stream_start(&traffic->sends);
  wait_until(&(Wait){.done = has_moved, .context = traffic});
}

void bulk_swap(const Comm *comm, int destination, Span sent, int source, Span received) {
  Traffic traffic;
  bulk_begin(&traffic, comm);
  if (destination != NOBODY) stream_add(&traffic.sends, destination, sent);
  if (source != NOBODY) stream_add(&traffic.receives, source, received);
  bulk_run(&traffic);
}

void bulk_await(int code, MPI_Request *request) {
  fatal_check_mpi(code);
  fatal_check_mpi(wait_for_transfer(request));
}

static uint64_t children_in_tree(const Comm *comm, int root) {
  int rank = (int)(((int64_t)comm->rank - root + comm->size) % comm->size);
  uint64_t children = 0;
  for (int round = 0; round < schedule_rounds(SCHEDULE_REDUCE, comm->size); round++)
    children += schedule_step(SCHEDULE_REDUCE, comm->size, rank, round).receive_from != NOBODY;
  return children;
}

void bulk_broadcast(const Comm *comm, Span bytes, int root) {
  size_t segment = comm->family->segment;
  uint64_t children = children_in_tree(comm, root);
  for (size_t offset = 0; offset < bytes.size; offset += segment) {
    size_t size = bytes.size - offset < segment ? bytes.size - offset : segment;
    MPI_Request request = MPI_REQUEST_NULL;
    char *data = (char *)bytes.data + offset;
    bulk_await(MPI_Ibcast(data, (int)size, MPI_BYTE, root, comm->bulk, &request), &request);
    counters.messages += children;
    counters.bytes += children * size;
  }
}
