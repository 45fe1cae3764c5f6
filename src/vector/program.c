#include "vector/program.h"

#include <string.h>

#include "base/cast.h"
#include "base/simd.h"

/* Longer blocks spend less time between steps, but leave the memory idle for longer. */
enum { SCRATCH_LANES = 4096, MAX_BLOCK = 256, UNUSED = -1, TO_THE_END = GRAPH_MAX_NODES };

_Static_assert(SCRATCH_LANES / GRAPH_MAX_NODES >= STEP_WIDTH,
               "every node must be able to get lanes");

typedef struct {
  const Translation *translation;
  const VectorSignature *signature;
  NodeId steps[GRAPH_MAX_NODES]; /* the nodes that are needed, but for constants */
  int step_count;
  int16_t slots[GRAPH_MAX_NODES]; /* by node: which part of the scratch it writes */
  int slot_count;
  size_t block;
  const void *lanes[GRAPH_MAX_NODES]; /* by node: where its lanes are in the current block */
  _Alignas(64) uint64_t scratch[SCRATCH_LANES];
} Program;

static void find_last_readers(const Translation *translation, int16_t last_reader[]) {
  const Graph *graph = &translation->graph;
  for (int id = 0; id < graph->count; id++) last_reader[id] = UNUSED;
  last_reader[translation->result] = TO_THE_END;
  last_reader[translation->raises] = TO_THE_END;
  for (int id = graph->count - 1; id >= 0; id--) {
    if (last_reader[id] == UNUSED) continue;
    for (int i = 0; i < STEP_MAX_OPERANDS; i++) {
      int16_t *reader = &last_reader[graph->nodes[id].operands[i]];
      if (*reader == UNUSED) *reader = (int16_t)id;
    }
  }
}

/* A slot is used again once its last reader has run. A constant, filled once, shares with none. */
static void assign_slots(Program *program) {
  const Graph *graph = &program->translation->graph;
  int16_t last_reader[GRAPH_MAX_NODES];
  int16_t busy_until[GRAPH_MAX_NODES];
  find_last_readers(program->translation, last_reader);
  program->step_count = 0;
  program->slot_count = 0;
  for (int id = 0; id < graph->count; id++) {
    program->slots[id] = UNUSED;
    if (last_reader[id] == UNUSED) continue;
    bool constant = graph_is_constant(graph, (NodeId)id);
    int slot = 0;
    while (slot < program->slot_count && (constant || busy_until[slot] > id)) slot++;
    if (slot == program->slot_count) program->slot_count++;
    busy_until[slot] = (int16_t)(constant ? TO_THE_END : last_reader[id]);
    program->slots[id] = (int16_t)slot;
    if (!constant) program->steps[program->step_count++] = (NodeId)id;
  }
}

static size_t groups_for(size_t count) {
  return (count + STEP_WIDTH - 1) / STEP_WIDTH;
}

static uint64_t *slot_of(Program *program, NodeId id) {
  return program->scratch + (size_t)program->slots[id] * program->block;
}

static void prepare(Program *program, size_t count) {
  const Graph *graph = &program->translation->graph;
  assign_slots(program);
  size_t block = MAX_BLOCK;
  while (block * (size_t)program->slot_count > SCRATCH_LANES) block -= STEP_WIDTH;
  if (block > count) block = groups_for(count) * STEP_WIDTH;
  program->block = block;
  for (int id = 0; id < graph->count; id++) {
    if (program->slots[id] == UNUSED || !graph_is_constant(graph, (NodeId)id)) continue;
    uint64_t *lanes = slot_of(program, (NodeId)id);
    uint64_t bits = graph->nodes[id].bits;
    for (size_t i = 0; i < block; i++) lanes[i] = bits;
    program->lanes[id] = lanes;
  }
}

static Dtype lane_dtype(Dtype dtype) {
  return dtype_is_float(dtype) ? DTYPE_FLOAT64 : DTYPE_INT64;
}

/* Lua sees a uint64 as the int64 with the same bits, so no dtype of this size needs converting. */
static bool is_lane_sized(Dtype dtype) {
  return dtype_size(dtype) == sizeof(uint64_t);
}

static bool is_aligned(const void *elements, Dtype dtype) {
  return (uintptr_t)elements % dtype_size(dtype) == 0;
}

/* Returns where the lanes are: in `slot`, or in the input itself. */
static const void *load(uint64_t *slot, Dtype dtype, const void *elements, size_t count) {
  if (is_lane_sized(dtype) && count % STEP_WIDTH == 0) return elements;
  uint64_t aligned[MAX_BLOCK];
  if (!is_aligned(elements, dtype)) elements = memcpy(aligned, elements, count * dtype_size(dtype));
  cast_elements(lane_dtype(dtype), slot, is_lane_sized(dtype) ? lane_dtype(dtype) : dtype, elements,
                count);
  for (size_t i = count; i % STEP_WIDTH != 0; i++) slot[i] = 0;
  return slot;
}

/* Returns how many elements fit the dtype before one does not, and leaves the rest untouched. */
static size_t store(void *out, Dtype dtype, const void *lanes, size_t count) {
  if (is_lane_sized(dtype)) {
    if (out != lanes) memcpy(out, lanes, count * sizeof(uint64_t));
    return count;
  }
  uint64_t aligned_lanes[MAX_BLOCK];
  uint64_t aligned_out[MAX_BLOCK];
  if (!is_aligned(lanes, DTYPE_INT64))
    lanes = memcpy(aligned_lanes, lanes, count * sizeof(uint64_t));
  if (is_aligned(out, dtype) && !dtype_is_integer(dtype))
    return cast_elements(dtype, out, lane_dtype(dtype), lanes, count);
  count = cast_elements(dtype, aligned_out, lane_dtype(dtype), lanes, count);
  memcpy(out, aligned_out, count * dtype_size(dtype));
  return count;
}

SIMD_CLONED static size_t count_leading_false(const uint64_t *truths, size_t count) {
  uint64_t any = 0;
  for (size_t i = 0; i < count; i++) any |= truths[i];
  if (any == 0) return count;
  size_t leading = 0;
  while (truths[leading] == 0) leading++;
  return leading;
}

/* Sets where the inputs go on, and returns their number. The last steps of a block mostly work in
 * the cache, so each of them has the time to fetch one input of the next block. */
static int find_upcoming(const VectorSignature *signature, const void *const inputs[], size_t next,
                         const void *upcoming[]) {
  int count = 0;
  for (int i = signature->arity - 1; i >= 0; i--)
    if (!signature->arguments[i].constant)
      upcoming[count++] =
          (const char *)inputs[i] + next * dtype_size(signature->arguments[i].dtype);
  return count;
}

static size_t run_block(Program *program, char *out, const void *const inputs[], size_t first,
                        size_t count) {
  const Translation *translation = program->translation;
  const VectorSignature *signature = program->signature;
  bool can_raise = translation->raises != NODE_ZERO;
  bool writes_out = !can_raise && is_lane_sized(signature->output) && count % STEP_WIDTH == 0;
  const void **lanes = program->lanes;
  out += first * dtype_size(signature->output);
  const void *upcoming[VECTOR_MAX_ARITY];
  int upcoming_count = find_upcoming(signature, inputs, first + count, upcoming);
  for (int i = 0; i < program->step_count; i++) {
    NodeId id = program->steps[i];
    const Node *node = &translation->graph.nodes[id];
    if (node->kind == STEP_INPUT) {
      Dtype dtype = signature->arguments[node->bits].dtype;
      const char *elements = (const char *)inputs[node->bits] + first * dtype_size(dtype);
      lanes[id] = load(slot_of(program, id), dtype, elements, count);
      continue;
    }
    int later_steps = program->step_count - 1 - i;
    const void *ahead = later_steps < upcoming_count ? upcoming[later_steps] : program->scratch;
    void *target = writes_out && id == translation->result ? (void *)out : slot_of(program, id);
    step_run((StepKind)node->kind, target, lanes[node->operands[0]], lanes[node->operands[1]],
             lanes[node->operands[2]], groups_for(count), ahead);
    lanes[id] = target;
  }
  if (can_raise) count = count_leading_false(lanes[translation->raises], count);
  return store(out, signature->output, lanes[translation->result], count);
}

static size_t run_blocks(Program *program, char *out, const void *const inputs[], size_t count) {
  for (size_t first = 0; first < count; first += program->block) {
    size_t wanted = count - first < program->block ? count - first : program->block;
    size_t done = run_block(program, out, inputs, first, wanted);
    if (done < wanted) return first + done;
  }
  return count;
}

size_t program_run(const Translation *translation, const VectorSignature *signature, void *out,
                   size_t count, VectorReader read, void *context) {
  Program program; /* too large to clear */
  program.translation = translation;
  program.signature = signature;
  prepare(&program, count);
  for (size_t first = 0, length = 0; first < count; first += length) {
    const void *inputs[VECTOR_MAX_ARITY];
    length = read(context, first, inputs);
    size_t done =
        run_blocks(&program, (char *)out + first * dtype_size(signature->output), inputs, length);
    if (done < length) return first + done;
  }
  return count;
}
