/* Reduces a large array with MPI's own collectives, which a cluster's network may speed up. */
#include <string.h>

#include "core/bulk.h"
#include "core/support/counters.h"
#include "core/support/native.h"
#include "core/typed.h"

static void reduce_slab(const Comm *comm, const Typed *typed, int audience, size_t first,
                        size_t count) {
  size_t offset = first * dtype_size(typed->dtype);
  const void *input = (const char *)typed->input + offset;
  void *output = typed->output ? (char *)typed->output + offset : NULL;
  /* An allreduce must be in place on all ranks or on none, and each chooses its own output. */
  if (output && output != input) memcpy(output, input, count * dtype_size(typed->dtype));
  if (output) input = MPI_IN_PLACE;
  MPI_Datatype type = native_type(typed->dtype);
  MPI_Op op = native_operator(typed->builtin, typed->dtype);
  MPI_Request request = MPI_REQUEST_NULL;
  int code = audience == EVERYONE
                 ? MPI_Iallreduce(input, output, (int)count, type, op, comm->bulk, &request)
                 : MPI_Ireduce(input, output, (int)count, type, op, audience, comm->bulk, &request);
  bulk_await(code, &request);
  counters.messages++;
  counters.bytes += count * dtype_size(typed->dtype);
}

bool typed_reduce_by_mpi(Call *call, Typed *typed, int audience) {
  if (native_operator(typed->builtin, typed->dtype) == MPI_OP_NULL) return false;
  if (!call_agree(call)) return true;
  size_t segment = call->comm->family->segment;
  size_t slab =
      (segment < TYPED_LARGEST_SLAB ? segment : TYPED_LARGEST_SLAB) / dtype_size(typed->dtype);
  for (size_t first = 0; first < typed->count; first += slab) {
    size_t left = typed->count - first;
    reduce_slab(call->comm, typed, audience, first, left < slab ? left : slab);
  }
  return true;
}
