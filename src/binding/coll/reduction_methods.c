/* The collectives that combine values: their arguments, and the choice of how to reduce. */
#include "binding/coll/methods.h"
#include "binding/coll/reduction_array.h"
#include "binding/coll/reduction_scalar.h"
#include "binding/coll/reduction_value.h"

static Reduction *reduction_of(LuaCollective *collective) {
  return CONTAINER_OF(collective, Reduction, base);
}

static void require_layout(Collective *core, const Array *array) {
  collective_require(core, array->layout.dtype);
  for (int axis = 0; axis < array->layout.axes; axis++)
    collective_require(core, array->layout.shape[axis]);
}

static void add_layout(Buffer *details, const Array *array) {
  char text[LAYOUT_TEXT_SIZE];
  if (array) collective_add_detail(details, layout_describe(&array->layout, text));
}

static void add_details(LuaCollective *collective, Buffer *details) {
  const Reduction *reduction = reduction_of(collective);
  collective_add_detail(details, operator_name(reduction->op));
  if (reduction->is_of_arrays)
    add_layout(details, array_test(collective->L, collective->base + SLOT_VALUE));
}

static bool read_operator(LuaCollective *collective, Schedule schedule) {
  Reduction *reduction = reduction_of(collective);
  int index = collective->base + SLOT_OPERATOR;
  reduction->schedule = schedule;
  reduction->has_result = schedule != SCHEDULE_EXSCAN || collective->core.comm->rank > 0;
  if (!operator_identify(collective->L, index, &reduction->op)) {
    collective_fail(&collective->core,
                    "the operator must be a function or a built-in such as mpi.SUM, not %s%s",
                    luaL_typename(collective->L, index),
                    lua_isnil(collective->L, index) ? "; the built-ins' names are in capitals"
                                                    : "");
    return false;
  }
  collective_require(&collective->core, (uint64_t)reduction->op.kind << 32 | reduction->op.builtin);
  collective->add_details = add_details;
  return true;
}

static bool read_plainly(LuaCollective *collective, Schedule schedule) {
  Reduction *reduction = reduction_of(collective);
  if (!read_operator(collective, schedule) ||
      !lua_isnil(collective->L, collective->base + SLOT_OPTIONS))
    return false;
  if (reduction->op.kind == OPERATOR_FUNCTION) return reduction_value_prepare_plainly(reduction);
  return reduction_scalar_prepare(collective->L, collective->base, reduction);
}

static bool open_rooted(LuaCollective *collective) {
  read_operator(collective, SCHEDULE_REDUCE);
  return false;
}

static bool open_allreduce(LuaCollective *collective) {
  return read_plainly(collective, SCHEDULE_REDUCE);
}

static bool open_scan(LuaCollective *collective) {
  return read_plainly(collective, SCHEDULE_SCAN);
}

static bool open_exscan(LuaCollective *collective) {
  return read_plainly(collective, SCHEDULE_EXSCAN);
}

/* The option `out` is on top of the stack. */
static void read_value(lua_State *L, Reduction *reduction) {
  if (reduction->has_result) lua_copy(L, -1, SLOT_OUT);
  const Array *array = array_test(L, SLOT_VALUE);
  values_check_overlap(L, values_out(L, SLOT_OUT), array);
  bool is_function = reduction->op.kind == OPERATOR_FUNCTION;
  if (!is_function) operator_check_operand(L, SLOT_OPERATOR, SLOT_VALUE);
  bool has_options = !lua_isnil(L, SLOT_OUT) || !lua_isnil(L, SLOT_EXTRA);
  if (array && !is_function) {
    require_layout(&reduction->base.core, array);
    reduction_array_prepare(L, reduction, array);
  } else if (has_options || !reduction_scalar_prepare(L, 0, reduction)) {
    reduction_value_prepare(L, reduction);
  }
}

static void read_reduce(lua_State *L, void *context) {
  Reduction *reduction = context;
  collective_read_root(L, &reduction->base, SLOT_OPTIONS, collective_root_and_out);
  reduction->has_result = collective_is_root(&reduction->base);
  read_value(L, reduction);
}

static void read_for_all(lua_State *L, void *context) {
  static const char *const out_only[] = {"out", NULL};
  arguments_options(L, SLOT_OPTIONS, out_only);
  read_value(L, context);
}

static void read_exscan(lua_State *L, void *context) {
  static const char *const initial_and_out[] = {"initial", "out", NULL};
  Reduction *reduction = context;
  arguments_options(L, SLOT_OPTIONS, initial_and_out);
  if (reduction->base.core.comm->rank == 0 && !lua_isnil(L, -2)) {
    lua_copy(L, -2, SLOT_EXTRA);
    reduction->has_result = true;
    if (reduction->op.kind != OPERATOR_FUNCTION)
      operator_check_operand(L, SLOT_OPERATOR, SLOT_EXTRA);
  }
  read_value(L, reduction);
}

static bool run(LuaCollective *collective) {
  Reduction *reduction = reduction_of(collective);
  if (!(reduction->is_of_arrays ? reduction_array_run : reduction_value_run)(reduction))
    return false;
  if (reduction->has_result) return true;
  lua_pushnil(collective->L);
  lua_replace(collective->L, collective->base + SLOT_RESULT);
  return true;
}

static void add_entry_details(LuaCollective *collective, Buffer *details) {
  add_details(collective, details);
  if (reduction_of(collective)->op.kind == OPERATOR_FUNCTION) return;
  for (int rank = 0; rank < collective->core.comm->size; rank++) {
    lua_rawgeti(collective->L, collective->base + SLOT_VALUE, rank + 1);
    add_layout(details, array_test(collective->L, -1));
    lua_pop(collective->L, 1);
  }
}

static void check_entry(lua_State *L, Collective *core, int rank) {
  operator_check_operand(L, SLOT_OPERATOR, lua_gettop(L));
  const Array *array = array_test(L, -1);
  if (!array) return;
  collective_require(core, (uint64_t)rank);
  require_layout(core, array);
}

static void read_reduce_scatter(lua_State *L, void *context) {
  Reduction *reduction = context;
  LuaCollective *collective = &reduction->base;
  const Comm *comm = collective->core.comm;
  arguments_options(L, SLOT_OPTIONS, collective_no_options);
  arguments_rank_list(L, SLOT_VALUE, comm, "the list");
  for (int rank = 0; rank < comm->size; rank++) {
    lua_rawgeti(L, SLOT_VALUE, rank + 1);
    if (reduction->op.kind != OPERATOR_FUNCTION) check_entry(L, &collective->core, rank);
    collective_encode_entry(L, collective, rank);
  }
  collective->add_details = add_entry_details;
  collective->core.ballot.flags |= BALLOT_NEEDS_VERDICT;
  collective_expect_list(L, collective, comm->size);
}

/* In the brackets of reduce, so that both give the same answer. */
static void fold_received(lua_State *L, void *context) {
  int size = ((LuaCollective *)context)->core.comm->size;
  for (int round = 0; round < schedule_rounds(SCHEDULE_REDUCE, size); round++) {
    for (int64_t rank = 0; rank < size; rank += (int64_t)2 << round) {
      int other = schedule_step(SCHEDULE_REDUCE, size, (int)rank, round).receive_from;
      if (other == NOBODY) continue;
      lua_rawgeti(L, SLOT_RESULT, rank + 1);
      lua_rawgeti(L, SLOT_RESULT, other + 1);
      reduction_value_combine(L, context);
      lua_rawseti(L, SLOT_RESULT, rank + 1);
    }
  }
  lua_rawgeti(L, SLOT_RESULT, 1);
  lua_replace(L, SLOT_RESULT);
}

static bool run_reduce_scatter(LuaCollective *collective) {
  if (!alltoall_run(&collective->core, &reduction_of(collective)->alltoall,
                    collective_entries(collective), &collective->sink))
    return false;
  collective_step(collective, fold_received);
  return true;
}

const CollectiveMethod reduction_methods[] = {
    {"reduce", "ireduce", sizeof(Reduction), open_rooted, read_reduce, run},
    {"allreduce", "iallreduce", sizeof(Reduction), open_allreduce, read_for_all, run},
    {"scan", "iscan", sizeof(Reduction), open_scan, read_for_all, run},
    {"exscan", "iexscan", sizeof(Reduction), open_exscan, read_exscan, run},
    {"reduce_scatter", "ireduce_scatter", sizeof(Reduction), open_rooted, read_reduce_scatter,
     run_reduce_scatter},
    {0}};
