#include "binding/raw/collectives.h"

#include <limits.h>

#include "binding/raw/buffers.h"
#include "core/support/native.h"
#include "core/support/quirks.h"
#include "operator/operator.h"

enum { SEND = 2, RECEIVE = 3 };

#define ISSUE(call, blocking, nonblocking, ...)                                                    \
  (raw_ready(call), (call)->request                                                                \
                        ? nonblocking(__VA_ARGS__, (call)->comm->user, (call)->request)            \
                        : blocking(__VA_ARGS__, (call)->comm->user))

static int read_root(RawCall *call, int index) {
  return lua_isnil(call->L, index) ? 0 : arguments_rank(call->L, index, call->comm, "the root");
}

static int on_root(const RawCall *call, int root, int index) {
  return call->comm->rank == root ? index : 0;
}

static int barrier(RawCall *call) {
  raw_ready(call);
  MPI_Comm comm = call->comm->user;
  return call->request ? MPI_Ibarrier(comm, call->request) : MPI_Barrier(comm);
}

static int bcast(RawCall *call) {
  Array *buffer = raw_buffer(call, SEND, "the buffer");
  int root = read_root(call, SEND + 1);
  /* MPICH 4.0 fails there from 2^31 bytes. */
  if (call->request && buffer->bytes > INT_MAX)
    call_fail(call->L, "a nonblocking broadcast takes at most %d bytes", INT_MAX);
  return ISSUE(call, MPI_Bcast, MPI_Ibcast, buffer->data, (int)buffer->count, call->type, root);
}

typedef struct {
  const void *source;
  void *target;
  int count;
  MPI_Op op;
} Operands;

/* MPICH aborts on some operators that have no meaning for a type, such as LAND on floats. */
static Operands read_operands(RawCall *call, int receive_index) {
  RawBuffers buffers = raw_read_buffers(call, SEND, receive_index);
  if (buffers.receive)
    raw_check_count(call, buffers.receive, buffers.send->count, "the receive buffer");
  Dtype dtype = buffers.send->layout.dtype;
  Operator op;
  if (!operator_identify(call->L, RECEIVE + 1, &op) || op.kind != OPERATOR_BUILTIN)
    call_fail(call->L, "the operator must be a built-in such as mpi.SUM");
  if (!kernel_for(op.builtin, dtype))
    call_fail(call->L, "%s has no meaning for %s", operator_name(op), dtype_name(dtype));
  return (Operands){raw_source(&buffers), raw_target(&buffers), (int)buffers.send->count,
                    native_raw_operator(op.builtin, dtype)};
}

static int reduce(RawCall *call) {
  int root = read_root(call, RECEIVE + 2);
  Operands on = read_operands(call, on_root(call, root, RECEIVE));
  if (QUIRK_REDUCE_IN_PLACE_CRASHES && on.source == MPI_IN_PLACE && root != 0) {
    const Array *both = array_test(call->L, SEND);
    on.source = both->count ? array_copy_as(call->L, both, both->layout.dtype)->data
                            : quirks_empty_buffer();
    raw_check_again(call);
    raw_keep(call, lua_gettop(call->L));
  }
  return ISSUE(call, MPI_Reduce, MPI_Ireduce, on.source, on.target, on.count, call->type, on.op,
               root);
}

static int allreduce(RawCall *call) {
  Operands on = read_operands(call, RECEIVE);
  return ISSUE(call, MPI_Allreduce, MPI_Iallreduce, on.source, on.target, on.count, call->type,
               on.op);
}

static int scan(RawCall *call) {
  Operands on = read_operands(call, RECEIVE);
  return ISSUE(call, MPI_Scan, MPI_Iscan, on.source, on.target, on.count, call->type, on.op);
}

static int exscan(RawCall *call) {
  Operands on = read_operands(call, RECEIVE);
  return ISSUE(call, MPI_Exscan, MPI_Iexscan, on.source, on.target, on.count, call->type, on.op);
}

static int gather(RawCall *call) {
  int root = read_root(call, RECEIVE + 1);
  RawBuffers buffers = raw_read_buffers(call, SEND, on_root(call, root, RECEIVE));
  int count = raw_block_count(call, buffers.receive, buffers.send, buffers.in_place);
  return ISSUE(call, MPI_Gather, MPI_Igather, raw_source(&buffers), count, call->type,
               raw_target(&buffers), count, call->type, root);
}

/* In a scatter it is the receive buffer that MPI wants marked as in place. */
static const void *scatter_source(const RawBuffers *buffers) {
  return buffers->in_place ? buffers->send->data : raw_source(buffers);
}

static void *scatter_target(const RawBuffers *buffers) {
  return buffers->in_place ? MPI_IN_PLACE : raw_target(buffers);
}

static int scatter(RawCall *call) {
  int root = read_root(call, RECEIVE + 1);
  RawBuffers buffers = raw_read_buffers(call, on_root(call, root, SEND), RECEIVE);
  int count = raw_block_count(call, buffers.send, buffers.receive, buffers.in_place);
  return ISSUE(call, MPI_Scatter, MPI_Iscatter, scatter_source(&buffers), count, call->type,
               scatter_target(&buffers), count, call->type, root);
}

static int allgather(RawCall *call) {
  RawBuffers buffers = raw_read_buffers(call, SEND, RECEIVE);
  int count = raw_block_count(call, buffers.receive, buffers.send, buffers.in_place);
  return ISSUE(call, MPI_Allgather, MPI_Iallgather, raw_source(&buffers), count, call->type,
               raw_target(&buffers), count, call->type);
}

static int alltoall(RawCall *call) {
  RawBuffers buffers = raw_read_buffers(call, SEND, RECEIVE);
  raw_check_count(call, buffers.receive, buffers.send->count, "the receive buffer");
  int count = raw_block_count(call, buffers.send, NULL, false);
  return ISSUE(call, MPI_Alltoall, MPI_Ialltoall, raw_source(&buffers), count, call->type,
               raw_target(&buffers), count, call->type);
}

/* Reads the blocks of `whole`, if this rank has it; `part` must be the size of this rank's. */
static RawLayout read_blocks(RawCall *call, int index, const Array *whole, const Array *part,
                             bool in_place) {
  if (!whole) return (RawLayout){0};
  RawLayout layout = raw_read_layout(call, index, whole, raw_layout_room(call, 1));
  if (!in_place)
    raw_check_count(call, part, (size_t)layout.counts[call->comm->rank], "this rank's own block");
  return layout;
}

/* (send, recv, counts, displacements, root) */
static int gatherv(RawCall *call) {
  int root = read_root(call, RECEIVE + 3);
  RawBuffers buffers = raw_read_buffers(call, SEND, on_root(call, root, RECEIVE));
  RawLayout in = read_blocks(call, RECEIVE + 1, buffers.receive, buffers.send, buffers.in_place);
  return ISSUE(call, MPI_Gatherv, MPI_Igatherv, raw_source(&buffers), (int)buffers.send->count,
               call->type, raw_target(&buffers), in.counts, in.displacements, call->type, root);
}

/* (send, recv, counts, displacements) */
static int allgatherv(RawCall *call) {
  RawBuffers buffers = raw_read_buffers(call, SEND, RECEIVE);
  RawLayout in = read_blocks(call, RECEIVE + 1, buffers.receive, buffers.send, buffers.in_place);
  return ISSUE(call, MPI_Allgatherv, MPI_Iallgatherv, raw_source(&buffers),
               (int)buffers.send->count, call->type, raw_target(&buffers), in.counts,
               in.displacements, call->type);
}

/* (send, counts, displacements, recv, root) */
static int scatterv(RawCall *call) {
  int root = read_root(call, SEND + 4);
  RawBuffers buffers = raw_read_buffers(call, on_root(call, root, SEND), SEND + 3);
  RawLayout out = read_blocks(call, SEND + 1, buffers.send, buffers.receive, buffers.in_place);
  return ISSUE(call, MPI_Scatterv, MPI_Iscatterv, scatter_source(&buffers), out.counts,
               out.displacements, call->type, scatter_target(&buffers), (int)buffers.receive->count,
               call->type, root);
}

/* (send, counts, displacements, recv, counts, displacements) */
static int alltoallv(RawCall *call) {
  RawBuffers buffers = raw_read_buffers(call, SEND, SEND + 3);
  int *room = raw_layout_room(call, 2);
  RawLayout in = raw_read_layout(call, SEND + 4, buffers.receive, room);
  int *rest = in.displacements + call->comm->size;
  RawLayout out = buffers.in_place ? in : raw_read_layout(call, SEND + 1, buffers.send, rest);
  return ISSUE(call, MPI_Alltoallv, MPI_Ialltoallv, raw_source(&buffers), out.counts,
               out.displacements, call->type, raw_target(&buffers), in.counts, in.displacements,
               call->type);
}

#define COLLECTIVE(name)                                                                           \
  { "raw:" #name, "raw:i" #name, RAW_COLLECTIVE, name }

const RawMethod raw_collectives[] = {
    COLLECTIVE(barrier),   COLLECTIVE(bcast),     COLLECTIVE(reduce),
    COLLECTIVE(allreduce), COLLECTIVE(scan),      COLLECTIVE(exscan),
    COLLECTIVE(gather),    COLLECTIVE(scatter),   COLLECTIVE(allgather),
    COLLECTIVE(alltoall),  COLLECTIVE(gatherv),   COLLECTIVE(allgatherv),
    COLLECTIVE(scatterv),  COLLECTIVE(alltoallv), {0}};
