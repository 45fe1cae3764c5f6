#include "vector/library.h"

#include <lauxlib.h>
#include <lualib.h>
#include <math.h>

typedef struct {
  Graph *graph;
  StepKind step;
  const Value *arguments;
  int count;
} Call;

struct LibraryFunction {
  const char *name;
  LibraryCall (*translate)(const Call *call);
  StepKind step;
  int numbers; /* it raises unless so many leading arguments are numbers */
};

static const LibraryCall always_raises = {.raises = NODE_ONES};

static LibraryCall give(ValueType type, NodeId node) {
  return (LibraryCall){.results = {value_of(type, node)}, .result_count = 1};
}

static bool has_argument(const Call *call, int number) {
  return number < call->count && call->arguments[number].type != VALUE_NIL;
}

static NodeId float_argument(const Call *call, int number) {
  return value_as_float(call->graph, call->arguments[number]);
}

static NodeId is_less(Graph *graph, Value left, Value right) {
  return value_compare(graph, LUA_OPLT, left, right).value.node;
}

static NodeId negate(Graph *graph, Value number) {
  return value_arithmetic(graph, LUA_OPUNM, number, number).value.node;
}

static LibraryCall call_unary(const Call *call) {
  return give(VALUE_FLOAT, graph_unary(call->graph, call->step, float_argument(call, 0)));
}

static LibraryCall call_binary(const Call *call) {
  NodeId first = float_argument(call, 0);
  return give(VALUE_FLOAT, graph_binary(call->graph, call->step, first, float_argument(call, 1)));
}

static LibraryCall call_atan(const Call *call) {
  if (has_argument(call, 1))
    return value_is_number(call->arguments[1]) ? call_binary(call) : always_raises;
  NodeId y = float_argument(call, 0);
  return give(VALUE_FLOAT, graph_binary(call->graph, STEP_ATAN2, y, graph_float(call->graph, 1)));
}

static NodeId log_if_base(const Call *call, double base, StepKind step, NodeId otherwise) {
  Graph *graph = call->graph;
  NodeId given = float_argument(call, 1);
  NodeId matches = graph_binary(graph, STEP_EQUAL, given, graph_float(graph, base));
  return graph_select(graph, matches, graph_unary(graph, step, float_argument(call, 0)), otherwise);
}

static LibraryCall call_log(const Call *call) {
  if (!has_argument(call, 1)) return call_unary(call);
  if (!value_is_number(call->arguments[1])) return always_raises;
  NodeId natural = graph_unary(call->graph, STEP_LOG, float_argument(call, 0));
  NodeId of_base = graph_unary(call->graph, STEP_LOG, float_argument(call, 1));
  NodeId ratio = graph_binary(call->graph, STEP_DIVIDE, natural, of_base);
  NodeId decimal = log_if_base(call, 10, STEP_LOG10, ratio);
  return give(VALUE_FLOAT, log_if_base(call, 2, STEP_LOG2, decimal));
}

static LibraryCall scale(const Call *call, double factor) {
  NodeId x = float_argument(call, 0);
  return give(VALUE_FLOAT,
              graph_binary(call->graph, STEP_MULTIPLY, x, graph_float(call->graph, factor)));
}

static LibraryCall call_deg(const Call *call) {
  return scale(call, 180 / M_PI);
}

static LibraryCall call_rad(const Call *call) {
  return scale(call, M_PI / 180);
}

static LibraryCall call_abs(const Call *call) {
  Graph *graph = call->graph;
  Value x = call->arguments[0];
  if (x.type == VALUE_FLOAT)
    return give(VALUE_FLOAT, graph_and(graph, x.node, graph_integer(graph, INT64_MAX)));
  NodeId negative = is_less(graph, x, value_of(VALUE_INTEGER, NODE_ZERO));
  return give(VALUE_INTEGER, graph_select(graph, negative, negate(graph, x), x.node));
}

static LibraryCall give_integer_or(Graph *graph, Value number, Value otherwise) {
  Outcome integer = value_as_integer(graph, number);
  LibraryCall result = give(VALUE_INTEGER, integer.value.node);
  result.takes_other = integer.raises;
  result.other = otherwise;
  return result;
}

/* An integer is whole as it is. */
static LibraryCall give_rounded(const Call *call, NodeId rounded) {
  Value whole = call->arguments[0];
  if (whole.type == VALUE_FLOAT) whole.node = rounded;
  return give_integer_or(call->graph, whole, whole);
}

static NodeId round_down(const Call *call) {
  return graph_unary(call->graph, STEP_FLOOR, float_argument(call, 0));
}

static NodeId round_up(const Call *call) {
  NodeId negated = negate(call->graph, value_of(VALUE_FLOAT, float_argument(call, 0)));
  return negate(call->graph, value_of(VALUE_FLOAT, graph_unary(call->graph, STEP_FLOOR, negated)));
}

static LibraryCall call_floor(const Call *call) {
  return give_rounded(call, round_down(call));
}

static LibraryCall call_ceil(const Call *call) {
  return give_rounded(call, round_up(call));
}

static LibraryCall call_modf(const Call *call) {
  Graph *graph = call->graph;
  NodeId x = float_argument(call, 0);
  NodeId negative = graph_binary(graph, STEP_LESS, x, NODE_ZERO);
  NodeId up = round_up(call);
  NodeId whole = graph_select(graph, negative, up, round_down(call));
  NodeId is_whole = graph_binary(graph, STEP_EQUAL, x, whole); /* as an infinity is */
  NodeId rest = graph_binary(graph, STEP_SUBTRACT, x, whole);
  LibraryCall result = give_rounded(call, whole);
  result.results[1] = value_of(VALUE_FLOAT, graph_select(graph, is_whole, NODE_ZERO, rest));
  result.result_count = 2;
  return result;
}

static LibraryCall call_tointeger(const Call *call) {
  if (call->count == 0) return always_raises;
  return give_integer_or(call->graph, call->arguments[0], value_of(VALUE_NIL, NODE_ZERO));
}

static LibraryCall call_type(const Call *call) {
  if (call->count == 0) return always_raises;
  LibraryCall result = give(VALUE_NIL, NODE_ZERO);
  if (call->arguments[0].type == VALUE_INTEGER) result.text = "integer";
  if (call->arguments[0].type == VALUE_FLOAT) result.text = "float";
  return result;
}

static LibraryCall call_fmod(const Call *call) {
  Value left = call->arguments[0];
  Value right = call->arguments[1];
  if (left.type != VALUE_INTEGER || right.type != VALUE_INTEGER) return call_binary(call);
  LibraryCall result =
      give(VALUE_INTEGER, graph_binary(call->graph, STEP_INTEGER_FMOD, left.node, right.node));
  result.raises = graph_binary(call->graph, STEP_INTEGER_EQUAL, right.node, NODE_ZERO);
  return result;
}

static LibraryCall call_ult(const Call *call) {
  Graph *graph = call->graph;
  Value sign = value_of(VALUE_INTEGER, graph_integer(graph, INT64_MIN));
  Outcome left = value_arithmetic(graph, LUA_OPBXOR, call->arguments[0], sign);
  Outcome right = value_arithmetic(graph, LUA_OPBXOR, call->arguments[1], sign);
  LibraryCall result = give(VALUE_BOOLEAN, is_less(graph, left.value, right.value));
  result.raises = graph_or(graph, left.raises, right.raises);
  return result;
}

/* The best so far is in the first result where it is an integer, and in `other` where a float. */
static void keep_where(Graph *graph, LibraryCall *best, NodeId wins, Value number) {
  bool is_float = number.type == VALUE_FLOAT;
  Value *kept = is_float ? &best->other : &best->results[0];
  bool is_first = best->takes_other == (is_float ? NODE_ZERO : NODE_ONES);
  kept->node = is_first ? number.node : graph_select(graph, wins, number.node, kept->node);
  best->takes_other =
      graph_select(graph, wins, is_float ? NODE_ONES : NODE_ZERO, best->takes_other);
}

static NodeId beats(Graph *graph, Value challenger, Value best, bool greatest) {
  return greatest ? is_less(graph, best, challenger) : is_less(graph, challenger, best);
}

static LibraryCall extreme(const Call *call, bool greatest) {
  Graph *graph = call->graph;
  LibraryCall best = give(VALUE_INTEGER, NODE_ZERO);
  best.other = value_of(VALUE_FLOAT, NODE_ZERO);
  keep_where(graph, &best, NODE_ONES, call->arguments[0]);
  for (int i = 1; i < call->count; i++) {
    Value next = call->arguments[i];
    if (!value_is_number(next)) return always_raises;
    NodeId over_float = beats(graph, next, best.other, greatest);
    NodeId over_integer = beats(graph, next, best.results[0], greatest);
    keep_where(graph, &best, graph_select(graph, best.takes_other, over_float, over_integer), next);
  }
  return best;
}

static LibraryCall call_max(const Call *call) {
  return extreme(call, true);
}

static LibraryCall call_min(const Call *call) {
  return extreme(call, false);
}

static LibraryCall call_assert(const Call *call) {
  if (call->count == 0) return always_raises;
  LibraryCall result = {.raises = graph_not(call->graph, value_truth(call->arguments[0])),
                        .unsupported = call->count > LIBRARY_MAX_RESULTS};
  for (; result.result_count < call->count && !result.unsupported; result.result_count++)
    result.results[result.result_count] = call->arguments[result.result_count];
  return result;
}

static LibraryCall call_error(const Call *call) {
  (void)call;
  return always_raises;
}

/* The last five exist only in a Lua that is built to be compatible with 5.3. */
static const LibraryFunction functions[] = {
    {"abs", call_abs, .numbers = 1},
    {"max", call_max, .numbers = 1},
    {"min", call_min, .numbers = 1},
    {"floor", call_floor, .numbers = 1},
    {"ceil", call_ceil, .numbers = 1},
    {"modf", call_modf, .numbers = 1},
    {"tointeger", call_tointeger, .numbers = 0},
    {"type", call_type, .numbers = 0},
    {"ult", call_ult, .numbers = 2},
    {"deg", call_deg, .numbers = 1},
    {"rad", call_rad, .numbers = 1},
    {"assert", call_assert, .numbers = 0},
    {"error", call_error, .numbers = 0},
    {"fmod", call_fmod, STEP_FMOD, 2},
    {"sqrt", call_unary, STEP_SQRT, 1},
    {"exp", call_unary, STEP_EXP, 1},
    {"log", call_log, STEP_LOG, 1},
    {"sin", call_unary, STEP_SIN, 1},
    {"cos", call_unary, STEP_COS, 1},
    {"tan", call_unary, STEP_TAN, 1},
    {"asin", call_unary, STEP_ASIN, 1},
    {"acos", call_unary, STEP_ACOS, 1},
    {"atan", call_atan, STEP_ATAN2, 1},
    {"pow", call_binary, STEP_POW, 2},
    {"log10", call_unary, STEP_LOG10, 1},
    {"sinh", call_unary, STEP_SINH, 1},
    {"cosh", call_unary, STEP_COSH, 1},
    {"tanh", call_unary, STEP_TANH, 1},
};

enum { FUNCTION_COUNT = sizeof functions / sizeof functions[0] };

/* Runs in a new state, where no script can have replaced anything. */
static int read_addresses(lua_State *fresh) {
  lua_CFunction *addresses = lua_touserdata(fresh, 1);
  luaL_requiref(fresh, LUA_GNAME, luaopen_base, 0);
  luaL_requiref(fresh, LUA_MATHLIBNAME, luaopen_math, 0);
  for (int i = 0; i < FUNCTION_COUNT; i++) {
    if (lua_getfield(fresh, 3, functions[i].name) == LUA_TNIL)
      lua_getfield(fresh, 2, functions[i].name);
    addresses[i] = lua_tocfunction(fresh, -1);
    lua_settop(fresh, 3);
  }
  return 0;
}

static const lua_CFunction *get_addresses(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, functions);
  lua_CFunction *addresses = lua_touserdata(L, -1);
  lua_pop(L, 1);
  if (addresses) return addresses;
  addresses = lua_newuserdatauv(L, FUNCTION_COUNT * sizeof *addresses, 0);
  int status = LUA_ERRMEM;
  lua_State *fresh = luaL_newstate();
  if (fresh) {
    lua_pushcfunction(fresh, read_addresses);
    lua_pushlightuserdata(fresh, (void *)addresses);
    status = lua_pcall(fresh, 1, 0, 0);
    lua_close(fresh);
  }
  if (status != LUA_OK) luaL_error(L, "not enough memory");
  lua_rawsetp(L, LUA_REGISTRYINDEX, functions);
  return addresses;
}

const LibraryFunction *library_find(lua_State *L, int index) {
  lua_CFunction address = lua_tocfunction(L, index);
  if (address == NULL) return NULL;
  const lua_CFunction *addresses = get_addresses(L);
  for (int i = 0; i < FUNCTION_COUNT; i++)
    if (addresses[i] == address) return &functions[i];
  return NULL;
}

bool library_only_raises(const LibraryFunction *function) {
  return function->translate == call_error;
}

LibraryCall library_call(Graph *graph, const LibraryFunction *function, const Value *arguments,
                         int count) {
  /* A string could be read as a number. */
  for (int i = 0; i < count && function->translate != call_assert; i++)
    if (arguments[i].type == VALUE_OBJECT) return (LibraryCall){.unsupported = true};
  for (int i = 0; i < function->numbers; i++)
    if (i >= count || !value_is_number(arguments[i])) return always_raises;
  return function->translate(&(Call){graph, function->step, arguments, count});
}
