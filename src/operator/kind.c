#include "operator/kind.h"

#include <lauxlib.h>

#include "operator/builtin.h"
#include "operator/elementwise.h"

const char *operator_name(Operator op) {
  if (op.kind == OPERATOR_BUILTIN) return builtin_traits[op.builtin].name;
  return op.kind == OPERATOR_ELEMENTWISE ? "an elementwise function" : "a Lua function";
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

bool operator_combine_scalars(lua_State *L, Builtin builtin) {
  int right = lua_gettop(L);
  if (!builtin_push_scalar(L, builtin, right - 1, right)) return false;
  lua_copy(L, -1, right - 1);
  lua_settop(L, right - 1);
  return true;
}
