#include "operator/object.h"

#include <lauxlib.h>
#include <string.h>

#include "array/array.h"
#include "codec/names.h"
#include "operator/elementwise.h"
#include "operator/merge.h"
#include "vector/vector.h"

/* Two metatables, since a built-in travels by name, and an elementwise operator through hooks. */
#define BUILTIN_TYPE "mpilua.Builtin"
#define ELEMENTWISE_TYPE "mpilua.Elementwise"

enum { LONGEST_CALL_CHAIN = 16 };

typedef struct {
  Operator op; /* first, for kind.c */
  const void *tag;
} Object;

static const char object_tag;
/* Of the string "__call" in the registry: pushing it by name could allocate. */
static const char call_name_key;

const Operator *object_test(lua_State *L, int index) {
  const Object *object = lua_touserdata(L, index);
  bool matches = object && lua_rawlen(L, index) == sizeof *object && object->tag == &object_tag;
  return matches ? &object->op : NULL;
}

/* Lua follows __call for as long as it finds one, for ever if the chain is a ring. */
bool object_is_callable(lua_State *L, int index) {
  if (lua_isfunction(L, index)) return true;
  if (lua_isnone(L, index)) return false;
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

static Operator check_operator(lua_State *L, int argument) {
  const Operator *op = object_test(L, argument);
  if (op) return *op;
  luaL_typeerror(L, argument, "operator");
  return (Operator){OPERATOR_FUNCTION, BUILTIN_COUNT};
}

static void push_operator(lua_State *L, Operator op, const char *type) {
  *(Object *)lua_newuserdatauv(L, sizeof(Object), 1) = (Object){op, &object_tag};
  luaL_setmetatable(L, type);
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

/* elementwise:translated(dtype) -> true | false, reason */
static int lua_operator_translated(lua_State *L) {
  luaL_checkudata(L, 1, ELEMENTWISE_TYPE);
  Dtype dtype = array_check_dtype(L, 2);
  elementwise_push_function(L, 1);
  VectorSignature signature = elementwise_signature(dtype);
  return vector_push_verdict(L, -1, &signature);
}

/* One dtype, or a list with that of each argument. */
static VectorSignature check_arguments(lua_State *L, int argument) {
  if (!lua_istable(L, argument))
    return (VectorSignature){.arity = 1, .arguments = {{.dtype = array_check_dtype(L, argument)}}};
  lua_Unsigned arity = lua_rawlen(L, argument);
  if (arity < 1 || arity > VECTOR_MAX_ARITY)
    luaL_argerror(L, argument, lua_pushfstring(L, "expected 1 to %d dtypes", VECTOR_MAX_ARITY));
  VectorSignature signature = {.arity = (int)arity};
  for (int i = 0; i < signature.arity; i++) {
    lua_rawgeti(L, argument, i + 1);
    signature.arguments[i].dtype = array_dtype_at(L, -1, argument);
    lua_pop(L, 1);
  }
  return signature;
}

/* mpi.translated(f, dtype_or_dtypes [, result_dtype]) -> true | false, reason */
static int lua_translated(lua_State *L) {
  if (luaL_testudata(L, 1, ELEMENTWISE_TYPE)) return lua_operator_translated(L);
  VectorSignature signature = check_arguments(L, 2);
  signature.output = lua_isnoneornil(L, 3) ? signature.arguments[0].dtype : array_check_dtype(L, 3);
  luaL_argexpected(L, object_is_callable(L, 1), 1, "function");
  return vector_push_verdict(L, 1, &signature);
}

/* mpi.elementwise(f) -> operator */
static int lua_elementwise(lua_State *L) {
  luaL_argexpected(L, object_is_callable(L, 1), 1, "function");
  push_operator(L, (Operator){OPERATOR_ELEMENTWISE, BUILTIN_COUNT}, ELEMENTWISE_TYPE);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1);
  return 1;
}

/* The inverse, as an encode hook. */
static int lua_elementwise_function(lua_State *L) {
  luaL_checkudata(L, 1, ELEMENTWISE_TYPE);
  elementwise_push_function(L, 1);
  return 1;
}

static const luaL_Reg metamethods[] = {
    {"__call", lua_operator_call}, {"__tostring", lua_operator_tostring}, {NULL, NULL}};

static const luaL_Reg elementwise_methods[] = {{"translated", lua_operator_translated},
                                               {NULL, NULL}};

static const luaL_Reg elementwise_hooks[] = {
    {"encode", lua_elementwise_function}, {"decode", lua_elementwise}, {NULL, NULL}};

static const luaL_Reg functions[] = {
    {"elementwise", lua_elementwise}, {"translated", lua_translated}, {NULL, NULL}};

static void push_metatable(lua_State *L, const char *type) {
  luaL_newmetatable(L, type);
  luaL_setfuncs(L, metamethods, 0);
  lua_pushstring(L, type);
  lua_setfield(L, -2, "__metatable");
}

static void open_builtins(lua_State *L) {
  push_metatable(L, BUILTIN_TYPE);
  lua_pop(L, 1);
  for (int builtin = 0; builtin < BUILTIN_COUNT; builtin++) {
    Operator op = {OPERATOR_BUILTIN, (Builtin)builtin};
    push_operator(L, op, BUILTIN_TYPE);
    lua_setfield(L, -2, operator_name(op) + strlen("mpi."));
  }
}

static void open_elementwise(lua_State *L) {
  lua_pushcfunction(L, names_register_own);
  lua_pushliteral(L, ELEMENTWISE_TYPE);
  push_metatable(L, ELEMENTWISE_TYPE);
  luaL_newlib(L, elementwise_methods);
  lua_setfield(L, -2, "__index");
  luaL_newlib(L, elementwise_hooks);
  lua_call(L, 3, 0);
}

void object_open(lua_State *L) {
  lua_pushliteral(L, "__call");
  lua_rawsetp(L, LUA_REGISTRYINDEX, &call_name_key);
  open_builtins(L);
  open_elementwise(L);
  luaL_setfuncs(L, functions, 0);
}
