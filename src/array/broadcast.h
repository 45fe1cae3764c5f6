/* Reading several arrays as if they had one shape, by NumPy's rule: shapes are aligned at their
 * last axes, and an axis that is missing or has length 1 is repeated. The result is gone through in
 * runs, for each of which every operand supplies contiguous elements, as a kernel needs them. */
#ifndef MPILUA_ARRAY_BROADCAST_H
#define MPILUA_ARRAY_BROADCAST_H

#include "array/internal.h"
#include "array/strided.h"

enum { BROADCAST_MAX_OPERANDS = 16 };

typedef struct {
  Dtype dtype;
  Strided place;                   /* with a stride of 0 along each axis that is repeated */
  bool is_contiguous, is_constant; /* within a run */
  const char *held;                /* where the elements in its room came from */
} BroadcastOperand;

/* A run is up to `rows` steps along the axis `cut`, with all of the axes after it. */
typedef struct {
  Layout box; /* the result's shape, with neighbouring axes merged where all operands allow it */
  int cut;
  size_t rows, row_length;
  BroadcastOperand operands[BROADCAST_MAX_OPERANDS];
} Broadcast;

/* Widens the shape of `result` to cover the operand's. False if they do not go together. */
bool broadcast_widen(Layout *result, const Layout *operand);

/* For operands that `result` covers. One without axes is a single element. No run is longer than
 * `capacity` elements. */
void broadcast_start(Broadcast *broadcast, const Layout *result, const Array *const operands[],
                     int count, size_t capacity);

/* The length of the run that starts at the result's element `first`, where the last one ended. */
size_t broadcast_run(const Broadcast *broadcast, size_t first);

/* An operand's elements for that run: in the array itself, or else in `room`, which must be the
 * same for every run and is not to be changed. */
const void *broadcast_read(Broadcast *broadcast, int operand, size_t first, size_t count,
                           Batch *room);

/* An operand's element for any one of the result's. */
const void *broadcast_element(const Broadcast *broadcast, int operand, size_t position);

#endif
