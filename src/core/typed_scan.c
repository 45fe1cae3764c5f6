/* Prefix reductions of arrays, slab by slab, on the schedule and in the order of scan.h. */
#include <string.h>

#include "base/allocate.h"
#include "core/bulk.h"
#include "core/typed.h"

typedef struct {
  const Comm *comm;
  Typed *typed;
  Schedule schedule;
  char *incoming;
} Scan;

/* Returns where the partial result is afterwards. */
static const char *run_step(Scan *scan, Step step, const char *partial, Span output, size_t count) {
  bulk_swap(scan->comm, step.send_to, (Span){(char *)partial, output.size}, step.receive_from,
            (Span){scan->incoming, output.size});
  if (step.receive_from == NOBODY || !output.data) return partial;
  if (step.placement == RECEIVED_REPLACES)
    memcpy(output.data, scan->incoming, output.size);
  else
    scan->typed->combine(scan->typed, output.data, scan->incoming, partial, count);
  return output.data;
}

static void scan_slab(Scan *scan, size_t offset, size_t bytes) {
  Typed *typed = scan->typed;
  const Comm *comm = scan->comm;
  size_t count = bytes / dtype_size(typed->dtype);
  const char *partial = (const char *)typed->input + offset;
  const char *initial = typed->initial ? (const char *)typed->initial + offset : NULL;
  Span output = {typed->output ? (char *)typed->output + offset : NULL, bytes};
  /* Only rank 0 has an initial value, and it receives nothing. */
  if (initial && comm->size > 1) {
    typed->combine(typed, scan->incoming, initial, partial, count);
    partial = scan->incoming;
  }
  for (int round = 0; round < schedule_rounds(scan->schedule, comm->size); round++) {
    Step step = schedule_step(scan->schedule, comm->size, comm->rank, round);
    partial = run_step(scan, step, partial, output, count);
  }
  const char *result = initial ? initial : partial;
  if (output.data && output.data != result) memcpy(output.data, result, bytes);
}

void typed_scan(Call *call, Typed *typed, Schedule schedule) {
  size_t total = typed->count * dtype_size(typed->dtype);
  size_t slab = total < TYPED_PIECE ? total : TYPED_PIECE;
  Scan scan = {call->comm, typed, schedule, allocate_large(slab)};
  if (!scan.incoming) call_fail(call, "not enough memory");
  if (typed->builtin == BUILTIN_COUNT) call->ballot.flags |= BALLOT_NEEDS_VERDICT;
  if (call_agree(call)) {
    for (size_t offset = 0; offset < total; offset += slab)
      scan_slab(&scan, offset, total - offset < slab ? total - offset : slab);
  }
  free(scan.incoming);
}
