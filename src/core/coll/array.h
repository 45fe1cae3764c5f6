/* Reductions and scans of arrays, element by element.
 *
 * Large arrays go in slabs, so that they need at most 32 MiB of their own. An algorithm only plans
 * the rounds of one slab, each a swap with a partner and a step on what has come. They are run
 * here, after a pass has shown that all ranks have the room. */
#ifndef MPILUA_CORE_COLL_ARRAY_H
#define MPILUA_CORE_COLL_ARRAY_H

#include "base/kernel.h"
#include "core/coll/bulk.h"
#include "core/coll/reduce.h"

/* Small enough to stay in the cache between arriving and being combined. */
enum { ARRAY_PIECE = 256 << 10, ARRAY_LARGEST_SLAB = 16 << 20 };

typedef struct {
  int destination; /* or NOBODY */
  Span sent;
  int source; /* or NOBODY */
  Span received;
  /* Then, if `out` has a size: out = left op right, or with no `right` a copy of `left`. */
  Span out;
  const void *left, *right;
} ArrayRound;

typedef struct ArrayReduction ArrayReduction;

/* Start with a zeroed one, and fill in the first part. */
struct ArrayReduction {
  Collective *collective;
  Schedule schedule;
  int root; /* or EVERYONE */
  Dtype dtype;
  size_t bytes;
  const char *input;
  char *output;        /* NULL on a rank that gets no result; it may be the input */
  const char *initial; /* optional, for an exclusive scan, on rank 0 */
  Builtin builtin;     /* BUILTIN_COUNT for any other operator, which can fail */
  /* As a Kernel. It reports trouble through collective_fail. */
  void (*combine)(ArrayReduction *reduction, void *out, const void *left, const void *right,
                  size_t count);

  int at;
  char *scratch;
  size_t slab;   /* bytes */
  size_t offset; /* of the slab at hand */
  Buffer rounds;
  size_t next_round;
  Bulk bulk;
  Operand operand; /* for a small array */
  Payload partial;
  Reduce reduce;
};

static inline size_t array_slab_bytes(const ArrayReduction *reduction) {
  size_t left = reduction->bytes - reduction->offset;
  return left < reduction->slab ? left : reduction->slab;
}

void array_plan_round(ArrayReduction *reduction, ArrayRound round);

/* As in resume.h. It gives `plan` a scratch of that many slabs, of at most `slab` bytes. */
bool array_run_slabs(ArrayReduction *reduction, size_t slab, size_t scratch_slabs,
                     void (*plan)(ArrayReduction *reduction));

#endif
