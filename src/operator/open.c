/* Puts the layer's functions in the module, and its methods on arrays. */
#include <lauxlib.h>

#include "operator/along.h"
#include "operator/object.h"
#include "operator/operator.h"
#include "operator/put.h"

/* internal.operator_name(op) -> string, or nil if it cannot be called */
static int lua_operator_name(lua_State *L) {
  Operator op;
  lua_settop(L, 1);
  lua_pushstring(L, operator_identify(L, 1, &op) ? operator_name(op) : NULL);
  return 1;
}

/* internal.operator_check_operand(op, value) */
static int lua_operator_check_operand(lua_State *L) {
  lua_settop(L, 2);
  operator_check_operand(L, 1, 2);
  return 0;
}

static const luaL_Reg internal_functions[] = {
    {"operator_name", lua_operator_name},
    {"operator_check_operand", lua_operator_check_operand},
    {NULL, NULL}};

void operator_open(lua_State *L) {
  object_open(L);
  along_open(L);
  lua_getfield(L, -1, "internal");
  luaL_setfuncs(L, internal_functions, 0);
  put_open(L);
  lua_pop(L, 1);
}
