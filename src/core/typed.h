/* Reductions of arrays, element by element. Each opens the call. They work through the arrays in
 * slabs, so they need at most 32 MiB of their own, and they keep the order of the ranks. */
#ifndef MPILUA_CORE_TYPED_H
#define MPILUA_CORE_TYPED_H

#include "base/kernel.h"
#include "core/tree.h"

typedef struct Typed {
  Dtype dtype;
  size_t count;
  const void *input;
  void *output;        /* NULL on a rank that gets no result; it may be the input */
  const void *initial; /* optional, for an exclusive scan, on rank 0 */
  Builtin builtin;     /* BUILTIN_COUNT for any other operator, which can fail */
  /* As a Kernel. It reports trouble through call_fail. */
  void (*combine)(struct Typed *typed, void *out, const void *left, const void *right,
                  size_t count);
} Typed;

/* Small enough to stay in the cache between arriving and being combined. */
enum { TYPED_PIECE = 256 << 10, TYPED_LARGEST_SLAB = 16 << 20 };

void typed_reduce(Call *call, Typed *typed, int audience);
void typed_scan(Call *call, Typed *typed, Schedule schedule);

/* The two ways to reduce what is too large for the opening. The second returns false, on all ranks
 * and having done nothing, where MPI's operator is missing or wrong. */
void typed_reduce_by_halving(Call *call, Typed *typed, int audience);
bool typed_reduce_by_mpi(Call *call, Typed *typed, int audience);

#endif
