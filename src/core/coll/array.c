#include "core/coll/array.h"

#include <string.h>

#include "base/allocate.h"
#include "core/coll/pass.h"
#include "core/coll/resume.h"
#include "core/support/fatal.h"

void array_plan_round(ArrayReduction *reduction, ArrayRound round) {
  fatal_check_memory(buffer_append(&reduction->rounds, &round, sizeof round));
}

static bool run_rounds(ArrayReduction *reduction) {
  size_t count = reduction->rounds.size / sizeof(ArrayRound);
  for (; reduction->next_round < count; reduction->next_round++) {
    const ArrayRound *round = (ArrayRound *)(void *)reduction->rounds.data + reduction->next_round;
    if (!bulk_swap(reduction->collective, &reduction->bulk, round->destination, round->sent,
                   round->source, round->received))
      return false;
    Span out = round->out;
    if (out.size && round->right)
      reduction->combine(reduction, out.data, round->left, round->right,
                         out.size / dtype_size(reduction->dtype));
    else if (out.size && out.data != round->left)
      memcpy(out.data, round->left, out.size);
  }
  reduction->rounds.size = reduction->next_round = 0;
  return true;
}

bool array_run_slabs(ArrayReduction *reduction, size_t slab, size_t scratch_slabs,
                     void (*plan)(ArrayReduction *reduction)) {
  Collective *collective = reduction->collective;
  switch (reduction->at) {
  case 0:
    reduction->slab = slab < reduction->bytes ? slab : reduction->bytes;
    reduction->scratch = allocate_large(scratch_slabs * reduction->slab);
    if (!reduction->scratch) collective_fail(collective, "not enough memory");
    if (reduction->builtin == BUILTIN_COUNT) collective->ballot.flags |= BALLOT_NEEDS_VERDICT;
    AWAIT(reduction->at, pass_agree(collective));
    if (collective_is_over(collective)) break;
    for (; reduction->offset < reduction->bytes; reduction->offset += reduction->slab) {
      plan(reduction);
      AWAIT(reduction->at, run_rounds(reduction));
    }
  }
  free(reduction->scratch);
  buffer_free(&reduction->rounds);
  return finished(&reduction->at);
}
