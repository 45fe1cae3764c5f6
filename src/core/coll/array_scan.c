#include "core/coll/array_scan.h"

static void plan_local(ArrayReduction *reduction, Span out, const void *left, const void *right) {
  array_plan_round(reduction, (ArrayRound){NOBODY, .source = NOBODY, .out = out, left, right});
}

static void plan_slab(ArrayReduction *reduction) {
  const Comm *comm = reduction->collective->comm;
  Span incoming = {reduction->scratch, array_slab_bytes(reduction)};
  Span output = {0};
  if (reduction->output) output = (Span){reduction->output + reduction->offset, incoming.size};
  const char *partial = reduction->input + reduction->offset;
  const char *initial = reduction->initial ? reduction->initial + reduction->offset : NULL;
  /* Only rank 0 has an initial value, and it receives nothing. */
  if (initial && comm->size > 1) {
    plan_local(reduction, incoming, initial, partial);
    partial = incoming.data;
  }
  for (int round = 0; round < schedule_rounds(reduction->schedule, comm->size); round++) {
    Step step = schedule_step(reduction->schedule, comm->size, comm->rank, round);
    Span out = step.receive_from == NOBODY ? (Span){0} : output;
    array_plan_round(reduction, (ArrayRound){step.send_to, (Span){(char *)partial, incoming.size},
                                             step.receive_from, incoming, out, incoming.data,
                                             step.placement == RECEIVED_REPLACES ? NULL : partial});
    if (out.size) partial = out.data;
  }
  plan_local(reduction, output, initial ? initial : partial, NULL);
}

bool array_scan_run(ArrayReduction *reduction) {
  return array_run_slabs(reduction, ARRAY_PIECE, 1, plan_slab);
}
