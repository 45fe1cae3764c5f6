/* The v collectives. Each first moves the layouts of its blocks with the collective for values of
 * the same pattern. The receivers then make their results, and the rows go straight into them. */
#include <stdlib.h>

#include "base/partition.h"
#include "binding/coll/join.h"
#include "binding/coll/methods.h"
#include "core/coll/alltoall.h"
#include "core/coll/gather.h"
#include "core/coll/resume.h"
#include "core/coll/scatter.h"
#include "core/coll/vcollective.h"

enum { SLOT_INPUT = SLOT_FIRST, SLOT_OPTIONS = SLOT_SECOND, SLOT_COUNTS = SLOT_EXTRA };

/* The lists of blocks and of counts are in the collective's `memory`. */
typedef struct {
  LuaCollective base;
  int at;
  VCollective blocks;
  Join join;
  union {
    Gather gather;
    Scatter scatter;
    Alltoall alltoall;
  } layouts;
} VState;

static int sources_of(const VState *state) {
  return state->blocks.pattern == PATTERN_SCATTER ? 1 : state->base.core.comm->size;
}

static void take_layout(Sink *sink, int rank, Payload *payload) {
  VState *state = CONTAINER_OF(sink, VState, base.sink);
  join_add(&state->join, state->blocks.pattern == PATTERN_SCATTER ? 0 : rank, payload);
}

static void add_block_detail(VState *state, Buffer *details) {
  lua_State *L = state->base.L;
  char text[LAYOUT_TEXT_SIZE];
  const Array *array = array_test(L, -1);
  if (array) collective_add_detail(details, join_describe(&array->layout, state->join.flat, text));
  lua_pop(L, 1);
}

static void add_details(LuaCollective *collective, Buffer *details) {
  VState *state = CONTAINER_OF(collective, VState, base);
  lua_State *L = collective->L;
  if (state->blocks.pattern == PATTERN_SCATTER) return;
  int input = collective->base + SLOT_INPUT;
  lua_pushvalue(L, input);
  add_block_detail(state, details);
  for (int rank = 0; lua_istable(L, input) && rank < collective->core.comm->size; rank++) {
    lua_rawgeti(L, input, rank + 1);
    add_block_detail(state, details);
  }
}

/* The options `flat` and `out` are on top of the stack. */
static void prepare(lua_State *L, VState *state, Pattern pattern, bool sends, bool receives) {
  state->blocks.pattern = pattern;
  state->blocks.root = state->base.root;
  state->base.result_count = receives && pattern != PATTERN_SCATTER ? 2 : 1;
  size_t size = (size_t)state->base.core.comm->size;
  state->join.flat = arguments_flag(L, -2, "flat");
  if (receives) lua_copy(L, -1, SLOT_OUT);
  values_out(L, SLOT_OUT);
  Span *spans = state->base.memory = calloc(size, 2 * sizeof(Span) + sizeof(size_t));
  if (!spans) luaL_error(L, "not enough memory");
  state->blocks.sent = sends ? spans : NULL;
  state->blocks.received = receives ? spans + size : NULL;
  state->join.counts = (size_t *)(void *)(spans + 2 * size);
  state->base.sink.take = take_layout;
  state->base.add_details = add_details;
}

/* Where `out` is the input, only alltoallv would overwrite rows that it has yet to send. */
static const Array *read_input(lua_State *L, VState *state, int index, const char *what) {
  const Array *array = arguments_array(L, index, what);
  bool is_out = values_check_overlap(L, array_test(L, SLOT_OUT), array);
  if (is_out && state->blocks.pattern == PATTERN_ALLTOALL)
    array = array_copy_as(L, array, array->layout.dtype);
  else
    lua_pushvalue(L, index);
  collective_anchor(L);
  return array;
}

static void send_whole(lua_State *L, VState *state) {
  const Array *array = arguments_array(L, SLOT_INPUT, "the value");
  values_check_overlap(L, array_test(L, SLOT_OUT), array);
  *state->blocks.sent = (Span){array->data, array->bytes};
  state->base.payload = join_announce(&array->layout);
}

static void send_block(lua_State *L, VState *state, int rank, const Layout *layout, Span bytes) {
  Payload announcement = join_announce(layout);
  Payload *payload = collective_add_entry(L, &state->base, rank);
  if (!payload_clone(payload, &announcement)) luaL_error(L, "not enough memory");
  state->blocks.sent[rank] = bytes;
}

static size_t read_count(lua_State *L, int rank, size_t rows_left) {
  lua_Integer count = arguments_count_of(L, SLOT_COUNTS, rank, "each of the counts");
  if (count < 0) luaL_error(L, "counts[%d] is negative", rank + 1);
  if ((size_t)count > rows_left) luaL_error(L, "the counts add up to more than the array's rows");
  return (size_t)count;
}

static void send_cuts(lua_State *L, VState *state) {
  const Comm *comm = state->base.core.comm;
  const Array *array = read_input(L, state, SLOT_INPUT, "the value");
  Layout block = state->join.flat ? join_flatten(&array->layout) : array->layout;
  size_t rows = block.shape[0];
  size_t row_bytes = join_row_bytes(&block);
  bool has_counts = !lua_isnil(L, SLOT_COUNTS);
  if (has_counts) arguments_counts(L, SLOT_COUNTS, comm, "counts", false);
  size_t first = 0;
  for (int rank = 0; rank < comm->size; first += block.shape[0], rank++) {
    block.shape[0] = has_counts ? read_count(L, rank, rows - first)
                                : partition_start(rows, (uint64_t)comm->size, rank + 1U) - first;
    send_block(L, state, rank, &block,
               (Span){(char *)array->data + first * row_bytes, block.shape[0] * row_bytes});
  }
  if (first < rows)
    luaL_error(L, "the counts add up to %I, but the array has %I rows", (lua_Integer)first,
               (lua_Integer)rows);
}

static void send_list(lua_State *L, VState *state) {
  const Comm *comm = state->base.core.comm;
  if (!lua_isnil(L, SLOT_COUNTS)) luaL_error(L, "counts go with one array, not with a list");
  arguments_rank_list(L, SLOT_INPUT, comm, "the list");
  for (int rank = 0; rank < comm->size; rank++) {
    lua_rawgeti(L, SLOT_INPUT, rank + 1);
    const Array *array = read_input(L, state, lua_gettop(L), "each entry of the list");
    send_block(L, state, rank, &array->layout, (Span){array->data, array->bytes});
    lua_pop(L, 1);
  }
}

static void read_gatherv(lua_State *L, void *context) {
  static const char *const names[] = {"root", "flat", "out", NULL};
  LuaCollective *collective = context;
  collective_read_root(L, collective, SLOT_OPTIONS, names);
  prepare(L, context, PATTERN_GATHER, true, collective_is_root(collective));
  send_whole(L, context);
}

static void read_allgatherv(lua_State *L, void *context) {
  static const char *const names[] = {"flat", "out", NULL};
  arguments_options(L, SLOT_OPTIONS, names);
  prepare(L, context, PATTERN_ALLGATHER, true, true);
  send_whole(L, context);
}

static void read_scatterv(lua_State *L, void *context) {
  static const char *const names[] = {"root", "counts", "flat", "out", NULL};
  LuaCollective *collective = context;
  collective_read_root(L, collective, SLOT_OPTIONS, names);
  lua_copy(L, -3, SLOT_COUNTS);
  bool is_root = collective_is_root(collective);
  prepare(L, context, PATTERN_SCATTER, is_root, true);
  if (is_root) send_cuts(L, context);
}

static void read_alltoallv(lua_State *L, void *context) {
  static const char *const names[] = {"counts", "flat", "out", NULL};
  arguments_options(L, SLOT_OPTIONS, names);
  lua_copy(L, -3, SLOT_COUNTS);
  prepare(L, context, PATTERN_ALLTOALL, true, true);
  if (!array_test(L, SLOT_INPUT))
    send_list(L, context);
  else if (lua_isnil(L, SLOT_COUNTS))
    luaL_error(L, "one array needs the option counts, to say which rows go to which rank");
  else
    send_cuts(L, context);
}

static void make_result(lua_State *L, void *context) {
  VState *state = context;
  const Join *join = &state->join;
  if (join->overflows) luaL_error(L, "the number of rows of the result overflows");
  const Array *result = values_make_result(L, &join->layout);
  lua_createtable(L, sources_of(state), 0);
  size_t row_bytes = join_row_bytes(&join->layout);
  char *next = result->data;
  for (int rank = 0; rank < sources_of(state); next += state->blocks.received[rank++].size) {
    state->blocks.received[rank] = (Span){next, join->counts[rank] * row_bytes};
    lua_pushinteger(L, (lua_Integer)join->counts[rank]);
    lua_rawseti(L, -2, rank + 1);
  }
  lua_replace(L, SLOT_COUNTS);
}

static bool move_layouts(VState *state) {
  LuaCollective *collective = &state->base;
  Collective *core = &collective->core;
  Entry *entries = collective_entries(collective);
  if (state->blocks.pattern == PATTERN_SCATTER)
    return scatter_run(core, &state->layouts.scatter, entries, collective->root, &collective->sink);
  if (state->blocks.pattern == PATTERN_ALLTOALL)
    return alltoall_run(core, &state->layouts.alltoall, entries, &collective->sink);
  return gather_run(core, &state->layouts.gather, &collective->payload, collective->root,
                    &collective->sink);
}

static bool run(LuaCollective *collective) {
  VState *state = (VState *)collective;
  switch (state->at) {
  case 0:
    AWAIT(state->at, move_layouts(state));
    if (state->join.conflicts)
      collective->core.ballot.flags |= BALLOT_DISAGREES;
    else if (state->blocks.received)
      collective_step(collective, make_result);
    AWAIT(state->at, vcollective_run(&collective->core, &state->blocks));
  }
  return finished(&state->at);
}

const CollectiveMethod vcollective_methods[] = {
    {"gatherv", "igatherv", sizeof(VState), NULL, read_gatherv, run},
    {"allgatherv", "iallgatherv", sizeof(VState), NULL, read_allgatherv, run},
    {"scatterv", "iscatterv", sizeof(VState), NULL, read_scatterv, run},
    {"alltoallv", "ialltoallv", sizeof(VState), NULL, read_alltoallv, run},
    {0}};
