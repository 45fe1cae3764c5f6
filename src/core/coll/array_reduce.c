#include "core/coll/array_reduce.h"

#include <stdlib.h>
#include <string.h>

#include "core/coll/array_halving.h"
#include "core/coll/pass.h"
#include "core/coll/resume.h"
#include "core/support/counters.h"
#include "core/support/native.h"

static ArrayReduction *reduction_of(Operand *operand) {
  return CONTAINER_OF(operand, ArrayReduction, operand);
}

static Payload *get(Operand *operand) {
  return &reduction_of(operand)->partial;
}

static void combine(Operand *operand, Payload *received, Placement placement) {
  ArrayReduction *reduction = reduction_of(operand);
  const void *mine = reduction->partial.head.data;
  const void *theirs = received->head.data;
  bool mine_is_left = placement == RECEIVED_GOES_RIGHT;
  reduction->combine(reduction, reduction->scratch, mine_is_left ? mine : theirs,
                     mine_is_left ? theirs : mine, reduction->bytes / dtype_size(reduction->dtype));
  reduction->partial.head.data = (unsigned char *)reduction->scratch;
}

static void deliver(Operand *operand, Payload *result) {
  ArrayReduction *reduction = reduction_of(operand);
  memmove(reduction->output, (result ? result : &reduction->partial)->head.data, reduction->bytes);
}

/* Partial results stay out of the output, which a disagreement must leave untouched. */
static bool reduce_in_opening(ArrayReduction *reduction) {
  Collective *collective = reduction->collective;
  switch (reduction->at) {
  case 0:
    reduction->operand = (Operand){get, combine, deliver};
    reduction->partial = payload_view(reduction->input, reduction->bytes);
    reduction->scratch = malloc(reduction->bytes + 1);
    if (!reduction->scratch) collective_fail(collective, "not enough memory");
    if (reduction->builtin == BUILTIN_COUNT) collective->ballot.flags |= BALLOT_UP_THE_TREE;
    AWAIT(reduction->at,
          reduce_run(collective, &reduction->reduce, &reduction->operand, reduction->root));
    free(reduction->scratch);
  }
  return finished(&reduction->at);
}

static void start_mpi(ArrayReduction *reduction) {
  MPI_Comm handle = reduction->collective->comm->bulk;
  size_t bytes = array_slab_bytes(reduction);
  int count = (int)(bytes / dtype_size(reduction->dtype));
  const void *input = reduction->input + reduction->offset;
  void *output = reduction->output ? reduction->output + reduction->offset : NULL;
  /* An allreduce must be in place on all ranks or on none, and each chooses its own output. */
  if (output && output != input) memcpy(output, input, bytes);
  if (output) input = MPI_IN_PLACE;
  MPI_Datatype type = native_type(reduction->dtype);
  MPI_Op op = native_operator(reduction->builtin, reduction->dtype);
  MPI_Request request = MPI_REQUEST_NULL;
  int code = reduction->root == EVERYONE
                 ? MPI_Iallreduce(input, output, count, type, op, handle, &request)
                 : MPI_Ireduce(input, output, count, type, op, reduction->root, handle, &request);
  bulk_add_request(&reduction->bulk, code, &request);
  counters.messages++;
  counters.bytes += bytes;
}

static bool reduce_by_mpi(ArrayReduction *reduction) {
  Collective *collective = reduction->collective;
  size_t segment = collective->comm->channel->segment;
  size_t size = dtype_size(reduction->dtype);
  switch (reduction->at) {
  case 0:
    AWAIT(reduction->at, pass_agree(collective));
    if (collective_is_over(collective)) break;
    AWAIT(reduction->at, queue_is_turn(&collective->pending));
    reduction->slab = (segment < ARRAY_LARGEST_SLAB ? segment : ARRAY_LARGEST_SLAB) / size * size;
    for (; reduction->offset < reduction->bytes; reduction->offset += reduction->slab) {
      start_mpi(reduction);
      AWAIT(reduction->at, bulk_run(collective, &reduction->bulk));
    }
  }
  return finished(&reduction->at);
}

bool array_reduce_run(ArrayReduction *reduction) {
  const Channel *channel = reduction->collective->comm->channel;
  if (reduction->bytes <= channel->eager_limit) return reduce_in_opening(reduction);
  if (channel->prefers_mpi && native_operator(reduction->builtin, reduction->dtype) != MPI_OP_NULL)
    return reduce_by_mpi(reduction);
  return array_halving_run(reduction);
}
