/* The collectives that combine values: their arguments, and the choice of how to reduce. */
#include "binding/methods.h"
#include "binding/reduction.h"

static const char *const root_and_out[] = {"root", "out", NULL};
static const char *const out_only[] = {"out", NULL};
static const char *const initial_and_out[] = {"initial", "out", NULL};
static const char *const no_options[] = {NULL};

static void require_layout(Call *call, const Array *array) {
  call_require(call, array->layout.dtype);
  for (int axis = 0; axis < array->layout.axes; axis++)
    call_require(call, array->layout.shape[axis]);
}

static void add_layout(Buffer *details, const Array *array) {
  char text[LAYOUT_TEXT_SIZE];
  if (array) collective_add_detail(details, layout_describe(&array->layout, text));
}

static void add_details(Collective *collective, Buffer *details) {
  Reduction *reduction = CONTAINER_OF(collective, Reduction, collective);
  collective_add_detail(details, operator_name(reduction->op));
  add_layout(details, reduction->array);
}

static bool read_operator(Reduction *reduction) {
  Collective *collective = &reduction->collective;
  if (!operator_identify(collective->L, SLOT_OPERATOR, &reduction->op)) {
    call_fail(&collective->call,
              "the operator must be a function or a built-in such as mpi.SUM, "
              "not %s",
              luaL_typename(collective->L, SLOT_OPERATOR));
    return false;
  }
  call_require(&collective->call, (uint64_t)reduction->op.kind << 32 | reduction->op.builtin);
  return call_is_sound(&collective->call);
}

static bool begin(Reduction *reduction, lua_State *L, const char *name, Schedule schedule) {
  collective_begin(&reduction->collective, L, name);
  reduction->schedule = schedule;
  reduction->has_result = schedule != SCHEDULE_EXSCAN || reduction->collective.call.comm->rank > 0;
  reduction->is_packed = reduction->is_unpacked = false;
  reduction->array = NULL;
  if (!read_operator(reduction)) return false;
  reduction->collective.add_details = add_details;
  return true;
}

/* The option `out` is on top of the stack. */
static void prepare(lua_State *L, Reduction *reduction) {
  if (reduction->has_result) lua_copy(L, -1, SLOT_OUT);
  const Array *array = array_test(L, SLOT_VALUE);
  payload_check_overlap(L, payload_out(L, SLOT_OUT), array);
  bool is_function = reduction->op.kind == OPERATOR_FUNCTION;
  if (!is_function) operator_check_operand(L, SLOT_OPERATOR, SLOT_VALUE);
  if (array && !is_function) {
    reduction->array = array;
    require_layout(&reduction->collective.call, array);
    reduction_prepare_array(L, reduction);
  } else if (!reduction_prepare_scalar(reduction)) {
    reduction_prepare_value(L, reduction);
  }
}

static void prepare_reduce(lua_State *L, void *context) {
  Reduction *reduction = context;
  Collective *collective = &reduction->collective;
  collective_read_root(L, collective, SLOT_OPTIONS, root_and_out);
  reduction->has_result = collective->call.comm->rank == collective->root;
  prepare(L, reduction);
}

static void prepare_for_all(lua_State *L, void *context) {
  arguments_options(L, SLOT_OPTIONS, out_only);
  prepare(L, context);
}

static void prepare_exscan(lua_State *L, void *context) {
  Reduction *reduction = context;
  arguments_options(L, SLOT_OPTIONS, initial_and_out);
  if (reduction->collective.call.comm->rank == 0 && !lua_isnil(L, -2)) {
    lua_copy(L, -2, SLOT_EXTRA);
    reduction->has_result = true;
    if (reduction->op.kind != OPERATOR_FUNCTION)
      operator_check_operand(L, SLOT_OPERATOR, SLOT_EXTRA);
  }
  prepare(L, reduction);
}

static void run(Reduction *reduction) {
  Call *call = &reduction->collective.call;
  int audience = reduction->collective.root == NOBODY ? EVERYONE : reduction->collective.root;
  if (!reduction->array)
    reduction_run_value(reduction, audience);
  else if (reduction->schedule == SCHEDULE_REDUCE)
    typed_reduce(call, &reduction->typed, audience);
  else
    typed_scan(call, &reduction->typed, reduction->schedule);
}

static int end(Reduction *reduction) {
  int results = collective_end(&reduction->collective);
  if (!reduction->has_result) lua_pushnil(reduction->collective.L);
  return results;
}

static int reduce_with(lua_State *L, const char *name, Schedule schedule, ProtectedStep step) {
  Reduction reduction;
  if (!begin(&reduction, L, name, schedule)) return end(&reduction);
  bool is_plain = step != prepare_reduce && lua_isnil(L, SLOT_OPTIONS);
  if ((is_plain && reduction_prepare_scalar(&reduction)) ||
      collective_step(&reduction.collective, step))
    run(&reduction);
  return end(&reduction);
}

static int reduce(lua_State *L) {
  return reduce_with(L, "reduce", SCHEDULE_REDUCE, prepare_reduce);
}

static int allreduce(lua_State *L) {
  return reduce_with(L, "allreduce", SCHEDULE_REDUCE, prepare_for_all);
}

static int scan(lua_State *L) {
  return reduce_with(L, "scan", SCHEDULE_SCAN, prepare_for_all);
}

static int exscan(lua_State *L) {
  return reduce_with(L, "exscan", SCHEDULE_EXSCAN, prepare_exscan);
}

static void add_entry_details(Collective *collective, Buffer *details) {
  add_details(collective, details);
  if (CONTAINER_OF(collective, Reduction, collective)->op.kind == OPERATOR_FUNCTION) return;
  for (int rank = 0; rank < collective->call.comm->size; rank++) {
    lua_rawgeti(collective->L, SLOT_VALUE, rank + 1);
    add_layout(details, array_test(collective->L, -1));
    lua_pop(collective->L, 1);
  }
}

static void check_entry(lua_State *L, Call *call, int rank) {
  operator_check_operand(L, SLOT_OPERATOR, lua_gettop(L));
  const Array *array = array_test(L, -1);
  if (!array) return;
  call_require(call, (uint64_t)rank);
  require_layout(call, array);
}

static void prepare_reduce_scatter(lua_State *L, void *context) {
  Reduction *reduction = context;
  Collective *collective = &reduction->collective;
  const Comm *comm = collective->call.comm;
  arguments_options(L, SLOT_OPTIONS, no_options);
  arguments_rank_list(L, SLOT_VALUE, comm, "the list");
  for (int rank = 0; rank < comm->size; rank++) {
    lua_rawgeti(L, SLOT_VALUE, rank + 1);
    if (reduction->op.kind != OPERATOR_FUNCTION) check_entry(L, &collective->call, rank);
    collective_encode_entry(L, collective, rank);
  }
  collective->add_details = add_entry_details;
  collective->call.ballot.flags |= BALLOT_NEEDS_VERDICT;
  collective_expect_list(L, collective, comm->size);
}

/* In the brackets of reduce, so that both give the same answer. */
static void fold_received(lua_State *L, void *context) {
  int size = ((Collective *)context)->call.comm->size;
  for (int round = 0; round < schedule_rounds(SCHEDULE_REDUCE, size); round++) {
    for (int64_t rank = 0; rank < size; rank += (int64_t)2 << round) {
      int other = schedule_step(SCHEDULE_REDUCE, size, (int)rank, round).receive_from;
      if (other == NOBODY) continue;
      lua_rawgeti(L, SLOT_RESULT, rank + 1);
      lua_rawgeti(L, SLOT_RESULT, other + 1);
      reduction_combine(L);
      lua_rawseti(L, SLOT_RESULT, rank + 1);
    }
  }
  lua_rawgeti(L, SLOT_RESULT, 1);
  lua_replace(L, SLOT_RESULT);
}

static int reduce_scatter(lua_State *L) {
  Reduction reduction;
  Collective *collective = &reduction.collective;
  if (begin(&reduction, L, "reduce_scatter", SCHEDULE_REDUCE) &&
      collective_step(collective, prepare_reduce_scatter)) {
    distribute_alltoall(&collective->call, collective_entries(collective), &collective->receiver);
    collective_step(collective, fold_received);
  }
  return end(&reduction);
}

const luaL_Reg reducing_methods[] = {
    {"reduce", reduce}, {"allreduce", allreduce},           {"scan", scan},
    {"exscan", exscan}, {"reduce_scatter", reduce_scatter}, {NULL, NULL}};
