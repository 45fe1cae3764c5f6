/* The v collectives. Each first moves the layouts of its blocks with the collective for values of
 * the same pattern. The receivers then make their results, and the rows go straight into them. */
#include <stdlib.h>

#include "base/partition.h"
#include "binding/collective.h"
#include "binding/join.h"
#include "binding/methods.h"
#include "core/blocks.h"

enum { SLOT_INPUT = SLOT_FIRST, SLOT_OPTIONS = SLOT_SECOND, SLOT_COUNTS = SLOT_EXTRA };

typedef struct {
  Collective collective;
  Pattern pattern;
  Span *sent;     /* by rank, or only one; NULL on a rank that sends nothing */
  Span *received; /* likewise */
  Join join;
  void *memory; /* of the three lists */
} Ragged;

static int sources_of(const Ragged *ragged) {
  return ragged->pattern == BLOCKS_SCATTER ? 1 : ragged->collective.call.comm->size;
}

static void take_layout(Receiver *receiver, int rank, Parcel *parcel) {
  Ragged *ragged = CONTAINER_OF(receiver, Ragged, collective.receiver);
  join_add(&ragged->join, ragged->pattern == BLOCKS_SCATTER ? 0 : rank, parcel);
}

static void add_block_detail(Ragged *ragged, Buffer *details) {
  lua_State *L = ragged->collective.L;
  char text[LAYOUT_TEXT_SIZE];
  const Array *array = array_test(L, -1);
  if (array) collective_add_detail(details, join_describe(&array->layout, ragged->join.flat, text));
  lua_pop(L, 1);
}

static void add_details(Collective *collective, Buffer *details) {
  Ragged *ragged = CONTAINER_OF(collective, Ragged, collective);
  lua_State *L = collective->L;
  if (ragged->pattern == BLOCKS_SCATTER) return;
  lua_pushvalue(L, SLOT_INPUT);
  add_block_detail(ragged, details);
  for (int rank = 0; lua_istable(L, SLOT_INPUT) && rank < collective->call.comm->size; rank++) {
    lua_rawgeti(L, SLOT_INPUT, rank + 1);
    add_block_detail(ragged, details);
  }
}

/* The options `flat` and `out` are on top of the stack. */
static void prepare(lua_State *L, Ragged *ragged, bool sends, bool receives) {
  size_t size = (size_t)ragged->collective.call.comm->size;
  ragged->join.flat = arguments_flag(L, -2, "flat");
  if (receives) lua_copy(L, -1, SLOT_OUT);
  payload_out(L, SLOT_OUT);
  Span *spans = ragged->memory = calloc(size, 2 * sizeof(Span) + sizeof(size_t));
  if (!spans) luaL_error(L, "not enough memory");
  ragged->sent = sends ? spans : NULL;
  ragged->received = receives ? spans + size : NULL;
  ragged->join.counts = (size_t *)(void *)(spans + 2 * size);
  ragged->collective.receiver.take = take_layout;
  ragged->collective.add_details = add_details;
}

/* Where `out` is the input, only alltoallv would overwrite rows that it has yet to send. */
static const Array *read_input(lua_State *L, Ragged *ragged, int index, const char *what) {
  const Array *array = arguments_array(L, index, what);
  bool is_out = payload_check_overlap(L, array_test(L, SLOT_OUT), array);
  if (is_out && ragged->pattern == BLOCKS_ALLTOALL)
    array = array_copy_as(L, array, array->layout.dtype);
  else
    lua_pushvalue(L, index);
  collective_anchor(L);
  return array;
}

static void send_whole(lua_State *L, Ragged *ragged) {
  const Array *array = arguments_array(L, SLOT_INPUT, "the value");
  payload_check_overlap(L, array_test(L, SLOT_OUT), array);
  *ragged->sent = (Span){array->data, array->bytes};
  ragged->collective.parcel = join_announce(&array->layout);
}

static void send_block(lua_State *L, Ragged *ragged, int rank, const Layout *layout, Span bytes) {
  Parcel announcement = join_announce(layout);
  Parcel *parcel = collective_add_entry(L, &ragged->collective, rank);
  if (!parcel_clone(parcel, &announcement)) luaL_error(L, "not enough memory");
  ragged->sent[rank] = bytes;
}

static size_t read_count(lua_State *L, int rank, size_t rows_left) {
  lua_rawgeti(L, SLOT_COUNTS, rank + 1);
  lua_Integer count = arguments_integer(L, -1, "each of the counts");
  if (count < 0) luaL_error(L, "counts[%d] is negative", rank + 1);
  if ((size_t)count > rows_left) luaL_error(L, "the counts add up to more than the array's rows");
  lua_pop(L, 1);
  return (size_t)count;
}

static void send_cuts(lua_State *L, Ragged *ragged) {
  const Comm *comm = ragged->collective.call.comm;
  const Array *array = read_input(L, ragged, SLOT_INPUT, "the value");
  Layout block = ragged->join.flat ? join_flatten(&array->layout) : array->layout;
  size_t rows = block.shape[0];
  size_t row_bytes = join_row_bytes(&block);
  bool has_counts = !lua_isnil(L, SLOT_COUNTS);
  if (has_counts) arguments_rank_list(L, SLOT_COUNTS, comm, "counts");
  size_t first = 0;
  for (int rank = 0; rank < comm->size; first += block.shape[0], rank++) {
    block.shape[0] = has_counts ? read_count(L, rank, rows - first)
                                : partition_start(rows, (uint64_t)comm->size, rank + 1U) - first;
    send_block(L, ragged, rank, &block,
               (Span){(char *)array->data + first * row_bytes, block.shape[0] * row_bytes});
  }
  if (first < rows)
    luaL_error(L, "the counts add up to %I, but the array has %I rows", (lua_Integer)first,
               (lua_Integer)rows);
}

static void send_list(lua_State *L, Ragged *ragged) {
  const Comm *comm = ragged->collective.call.comm;
  if (!lua_isnil(L, SLOT_COUNTS)) luaL_error(L, "counts go with one array, not with a list");
  arguments_rank_list(L, SLOT_INPUT, comm, "the list");
  for (int rank = 0; rank < comm->size; rank++) {
    lua_rawgeti(L, SLOT_INPUT, rank + 1);
    const Array *array = read_input(L, ragged, lua_gettop(L), "each entry of the list");
    send_block(L, ragged, rank, &array->layout, (Span){array->data, array->bytes});
    lua_pop(L, 1);
  }
}

static void prepare_gatherv(lua_State *L, void *context) {
  static const char *const names[] = {"root", "flat", "out", NULL};
  Collective *collective = context;
  collective_read_root(L, collective, SLOT_OPTIONS, names);
  prepare(L, context, true, collective->call.comm->rank == collective->root);
  send_whole(L, context);
}

static void prepare_allgatherv(lua_State *L, void *context) {
  static const char *const names[] = {"flat", "out", NULL};
  arguments_options(L, SLOT_OPTIONS, names);
  prepare(L, context, true, true);
  send_whole(L, context);
}

static void prepare_scatterv(lua_State *L, void *context) {
  static const char *const names[] = {"root", "counts", "flat", "out", NULL};
  Collective *collective = context;
  collective_read_root(L, collective, SLOT_OPTIONS, names);
  lua_copy(L, -3, SLOT_COUNTS);
  bool is_root = collective->call.comm->rank == collective->root;
  prepare(L, context, is_root, true);
  if (is_root) send_cuts(L, context);
}

static void prepare_alltoallv(lua_State *L, void *context) {
  static const char *const names[] = {"counts", "flat", "out", NULL};
  arguments_options(L, SLOT_OPTIONS, names);
  lua_copy(L, -3, SLOT_COUNTS);
  prepare(L, context, true, true);
  if (!array_test(L, SLOT_INPUT))
    send_list(L, context);
  else if (lua_isnil(L, SLOT_COUNTS))
    luaL_error(L, "one array needs the option counts, to say which rows go to which rank");
  else
    send_cuts(L, context);
}

static void make_result(lua_State *L, void *context) {
  Ragged *ragged = context;
  const Join *join = &ragged->join;
  if (join->overflows) luaL_error(L, "the number of rows of the result overflows");
  Array *result = array_test(L, SLOT_OUT);
  if (result) payload_check_fit(L, result, &join->layout);
  if (result)
    lua_pushvalue(L, SLOT_OUT);
  else
    result = array_new(L, &join->layout);
  lua_replace(L, SLOT_RESULT);
  lua_createtable(L, sources_of(ragged), 0);
  size_t row_bytes = join_row_bytes(&join->layout);
  char *next = result->data;
  for (int rank = 0; rank < sources_of(ragged); next += ragged->received[rank++].size) {
    ragged->received[rank] = (Span){next, join->counts[rank] * row_bytes};
    lua_pushinteger(L, (lua_Integer)join->counts[rank]);
    lua_rawseti(L, -2, rank + 1);
  }
  lua_replace(L, SLOT_COUNTS);
}

static void move_layouts(Collective *collective, Pattern pattern) {
  Call *call = &collective->call;
  Receiver *receiver = &collective->receiver;
  if (pattern == BLOCKS_SCATTER)
    distribute_scatter(call, collective_entries(collective), collective->root, receiver);
  else if (pattern == BLOCKS_ALLTOALL)
    distribute_alltoall(call, collective_entries(collective), receiver);
  else
    distribute_gather(call, &collective->parcel,
                      pattern == BLOCKS_GATHER ? collective->root : EVERYONE, receiver);
}

static void run(Ragged *ragged) {
  Collective *collective = &ragged->collective;
  move_layouts(collective, ragged->pattern);
  if (ragged->join.conflicts)
    collective->call.ballot.flags |= BALLOT_DISAGREES;
  else if (ragged->received)
    collective_step(collective, make_result);
  blocks_move(&collective->call,
              &(Blocks){ragged->pattern, collective->root, ragged->sent, ragged->received});
}

static int move_rows(lua_State *L, const char *name, Pattern pattern, ProtectedStep step) {
  Ragged ragged = {.pattern = pattern};
  collective_begin(&ragged.collective, L, name);
  if (collective_step(&ragged.collective, step)) run(&ragged);
  free(ragged.memory);
  collective_end(&ragged.collective);
  if (pattern == BLOCKS_SCATTER || !ragged.received) return 1;
  lua_pushvalue(L, SLOT_COUNTS);
  return 2;
}

static int gatherv(lua_State *L) {
  return move_rows(L, "gatherv", BLOCKS_GATHER, prepare_gatherv);
}

static int allgatherv(lua_State *L) {
  return move_rows(L, "allgatherv", BLOCKS_ALLGATHER, prepare_allgatherv);
}

static int scatterv(lua_State *L) {
  return move_rows(L, "scatterv", BLOCKS_SCATTER, prepare_scatterv);
}

static int alltoallv(lua_State *L) {
  return move_rows(L, "alltoallv", BLOCKS_ALLTOALL, prepare_alltoallv);
}

const luaL_Reg ragged_methods[] = {{"gatherv", gatherv},
                                   {"allgatherv", allgatherv},
                                   {"scatterv", scatterv},
                                   {"alltoallv", alltoallv},
                                   {NULL, NULL}};
