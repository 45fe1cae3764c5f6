/* A built-in or an elementwise operator is a userdata that holds its Operator. */
#include "operator/operator.h"

#include <lauxlib.h>
#include <string.h>

#include "operator/builtin.h"
#include "operator/elementwise.h"
#include "operator/merge.h"
#include "operator/operand.h"

#define TYPE_NAME "mpilua.Operator"

enum { LONGEST_CALL_CHAIN = 16 };

/* Registry keys, by address: looking up by name could allocate the name. */
static const char metatable_key;
static const char call_name_key;

static const Operator *test_operator(lua_State *L, int index) {
  const Operator *op = lua_touserdata(L, index);
  if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) return NULL;
  lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key);
  bool ours = lua_rawequal(L, -1, -2);
  lua_pop(L, 2);
  return ours ? op : NULL;
}

static Operator check_operator(lua_State *L, int argument) {
  const Operator *op = test_operator(L, argument);
  luaL_argexpected(L, op != NULL, argument, TYPE_NAME);
  return *op;
}

/* Lua follows __call for as long as it finds one, for ever if the chain is a ring. */
static bool is_callable(lua_State *L, int index) {
  if (lua_isfunction(L, index)) return true;
  int top = lua_gettop(L);
  lua_pushvalue(L, index);
  for (int link = 0; link < LONGEST_CALL_CHAIN; link++) {
    if (lua_isfunction(L, -1) || !lua_getmetatable(L, -1)) break;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &call_name_key);
    lua_rawget(L, -2);
    lua_copy(L, -1, top + 1);
    lua_settop(L, top + 1);
  }
  bool callable = lua_isfunction(L, -1);
  lua_settop(L, top);
  return callable;
}

bool operator_identify(lua_State *L, int index, Operator *op) {
  const Operator *ours = test_operator(L, index);
  *op = ours ? *ours : (Operator){OPERATOR_FUNCTION, BUILTIN_COUNT};
  return ours || is_callable(L, index);
}

const char *operator_name(Operator op) {
  if (op.kind == OPERATOR_BUILTIN) return builtin_traits[op.builtin].name;
  return op.kind == OPERATOR_ELEMENTWISE ? "an elementwise function" : "a Lua function";
}

void operator_check_operand(lua_State *L, int operator_index, int operand_index) {
  const Operator *op = test_operator(L, operator_index);
  if (op) operand_check(L, *op, operand_index);
}

void operator_combine(lua_State *L, int operator_index) {
  const Operator *op = test_operator(L, operator_index);
  if (op) {
    merge_owned(L, lua_absindex(L, operator_index), *op);
  } else {
    lua_pushvalue(L, operator_index);
    lua_insert(L, -3);
    lua_call(L, 2, 1);
  }
}

bool operator_combine_scalars(lua_State *L, Builtin builtin) {
  int right = lua_gettop(L);
  if (!builtin_push_scalar(L, builtin, right - 1, right)) return false;
  lua_copy(L, -1, right - 1);
  lua_settop(L, right - 1);
  return true;
}

void operator_combine_elements(lua_State *L, int operator_index, Dtype dtype, void *out,
                               const void *left, const void *right, size_t count) {
  const Operator *op = lua_touserdata(L, operator_index);
  if (op->kind == OPERATOR_ELEMENTWISE) {
    elementwise_combine(L, operator_index, dtype, out, left, right, count);
    return;
  }
  Kernel kernel = kernel_for(op->builtin, dtype);
  if (kernel)
    kernel(out, left, right, count);
  else
    luaL_error(L, "%s has no meaning for %s", operator_name(*op), dtype_name(dtype));
}

static void push_operator(lua_State *L, Operator op) {
  *(Operator *)lua_newuserdatauv(L, sizeof op, 1) = op;
  lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key);
  lua_setmetatable(L, -2);
}

/* op(left, right) -> result */
static int lua_operator_call(lua_State *L) {
  Operator op = check_operator(L, 1);
  int count = lua_gettop(L) - 1;
  if (count != 2) return luaL_error(L, "%s takes two operands, not %d", operator_name(op), count);
  merge_borrowed(L, 1, op);
  return 1;
}

static int lua_operator_tostring(lua_State *L) {
  Operator op = check_operator(L, 1);
  if (op.kind == OPERATOR_BUILTIN) {
    lua_pushstring(L, operator_name(op));
    return 1;
  }
  elementwise_push_function(L, 1);
  lua_Debug function = {.linedefined = -1};
  if (lua_isfunction(L, -1)) {
    lua_pushvalue(L, -1);
    lua_getinfo(L, ">S", &function);
  }
  if (function.linedefined > 0)
    lua_pushfstring(L, "mpi.elementwise(function at %s:%d)", function.short_src,
                    function.linedefined);
  else
    lua_pushfstring(L, "mpi.elementwise(%s)", luaL_tolstring(L, -1, NULL));
  return 1;
}

/* mpi.elementwise(f) -> operator */
static int lua_elementwise(lua_State *L) {
  luaL_argexpected(L, !lua_isnone(L, 1) && is_callable(L, 1), 1, "function");
  push_operator(L, (Operator){OPERATOR_ELEMENTWISE, BUILTIN_COUNT});
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1);
  return 1;
}

static const luaL_Reg metamethods[] = {
    {"__call", lua_operator_call}, {"__tostring", lua_operator_tostring}, {NULL, NULL}};

void operator_open(lua_State *L) {
  lua_pushliteral(L, "__call");
  lua_rawsetp(L, LUA_REGISTRYINDEX, &call_name_key);
  luaL_newmetatable(L, TYPE_NAME);
  luaL_setfuncs(L, metamethods, 0);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &metatable_key);
  for (int builtin = 0; builtin < BUILTIN_COUNT; builtin++) {
    push_operator(L, (Operator){OPERATOR_BUILTIN, (Builtin)builtin});
    lua_setfield(L, -2, builtin_traits[builtin].name + strlen("mpi."));
  }
  lua_pushcfunction(L, lua_elementwise);
  lua_setfield(L, -2, "elementwise");
}
