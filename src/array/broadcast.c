#include "array/broadcast.h"

#include <string.h>

/* Axes are numbered from the last one, which is 1. */
static size_t length_from_end(const Layout *layout, int axis) {
  return axis <= layout->axes ? layout->shape[layout->axes - axis] : 1;
}

bool broadcast_widen(Layout *result, const Layout *operand) {
  int axes = result->axes > operand->axes ? result->axes : operand->axes;
  size_t shape[LAYOUT_MAX_AXES];
  for (int axis = 1; axis <= axes; axis++) {
    size_t ours = length_from_end(result, axis);
    size_t theirs = length_from_end(operand, axis);
    if (ours != theirs && ours != 1 && theirs != 1) return false;
    shape[axes - axis] = ours == 1 ? theirs : ours;
  }
  result->axes = axes;
  memcpy(result->shape, shape, (size_t)axes * sizeof *shape);
  return true;
}

/* Drops the axes of length 1, and merges neighbours that are repeated in the same operands. Sets
 * `repeated` to a bit for each such operand, by axis. */
static void merge_axes(Layout *box, unsigned repeated[], const Layout *result,
                       const Array *const operands[], int count) {
  box->axes = 0;
  for (int axis = result->axes; axis >= 1; axis--) {
    size_t length = length_from_end(result, axis);
    if (length == 1 && (axis > 1 || box->axes > 0)) continue;
    unsigned bits = 0;
    for (int i = 0; i < count; i++)
      bits |= (unsigned)(length_from_end(&operands[i]->layout, axis) != length) << i;
    if (box->axes == 0 || bits != repeated[box->axes - 1]) {
      repeated[box->axes] = bits;
      box->shape[box->axes++] = 1;
    }
    box->shape[box->axes - 1] *= length;
  }
}

static void choose_runs(Broadcast *broadcast, size_t capacity) {
  const Layout *box = &broadcast->box;
  size_t row_length = 1;
  int cut = box->axes - 1;
  while (cut > 0 && box->shape[cut] > 0 && row_length * box->shape[cut] <= capacity)
    row_length *= box->shape[cut--];
  broadcast->cut = cut;
  broadcast->row_length = row_length;
  broadcast->rows = row_length == 1 ? capacity : capacity / row_length;
}

void broadcast_start(Broadcast *broadcast, const Layout *result, const Array *const operands[],
                     int count, size_t capacity) {
  unsigned repeated[LAYOUT_MAX_AXES];
  merge_axes(&broadcast->box, repeated, result, operands, count);
  choose_runs(broadcast, capacity);
  for (int i = 0; i < count; i++) {
    BroadcastOperand *operand = &broadcast->operands[i];
    operand->dtype = operands[i]->layout.dtype;
    operand->place.data = operands[i]->data;
    operand->is_contiguous = operand->is_constant = true;
    operand->held = NULL;
    size_t stride = dtype_size(operand->dtype);
    for (int axis = broadcast->box.axes - 1; axis >= 0; axis--) {
      bool repeats = repeated[axis] >> i & 1;
      operand->place.strides[axis] = repeats ? 0 : stride;
      if (!repeats) stride *= broadcast->box.shape[axis];
      if (axis >= broadcast->cut)
        *(repeats ? &operand->is_contiguous : &operand->is_constant) = false;
    }
  }
}

size_t broadcast_run(const Broadcast *broadcast, size_t first) {
  size_t length = broadcast->box.shape[broadcast->cut] * broadcast->row_length;
  size_t rest = length - (broadcast->cut > 0 ? first % length : first);
  size_t longest = broadcast->rows * broadcast->row_length;
  return rest < longest ? rest : longest;
}

const void *broadcast_element(const Broadcast *broadcast, int operand, size_t position) {
  const Strided *place = &broadcast->operands[operand].place;
  size_t offset = 0;
  for (int axis = broadcast->box.axes - 1; axis > 0; axis--) {
    offset += position % broadcast->box.shape[axis] * place->strides[axis];
    position /= broadcast->box.shape[axis];
  }
  return place->data + offset + position * place->strides[0];
}

static void gather(const Broadcast *broadcast, const BroadcastOperand *operand, size_t count,
                   Batch *room) {
  Layout run = {.dtype = operand->dtype, .axes = broadcast->box.axes - broadcast->cut};
  Strided from = {.data = (char *)operand->held};
  for (int axis = 0; axis < run.axes; axis++) {
    run.shape[axis] =
        axis ? broadcast->box.shape[broadcast->cut + axis] : count / broadcast->row_length;
    from.strides[axis] = operand->place.strides[broadcast->cut + axis];
  }
  Strided to = strided_of(&run, room);
  strided_copy(&run, &to, &from);
}

/* Of the runs that start at one place in an operand, the first is the longest. */
const void *broadcast_read(Broadcast *broadcast, int operand, size_t first, size_t count,
                           Batch *room) {
  BroadcastOperand *source = &broadcast->operands[operand];
  const char *start = broadcast_element(broadcast, operand, first);
  if (source->is_contiguous) return start;
  if (start == source->held) return room;
  source->held = start;
  size_t size = dtype_size(source->dtype);
  if (source->is_constant)
    bulk_repeat(room, count * size, start, size);
  else
    gather(broadcast, source, count, room);
  return room;
}
