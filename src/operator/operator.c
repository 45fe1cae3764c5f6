#include "operator/operator.h"

#include <lauxlib.h>

#include "operator/builtin.h"
#include "operator/elementwise.h"
#include "operator/merge.h"
#include "operator/object.h"
#include "operator/operand.h"

bool operator_identify(lua_State *L, int index, Operator *op) {
  const Operator *ours = object_test(L, index);
  *op = ours ? *ours : (Operator){OPERATOR_FUNCTION, BUILTIN_COUNT};
  return ours || object_is_callable(L, index);
}

const char *operator_name(Operator op) {
  if (op.kind == OPERATOR_BUILTIN) return builtin_traits[op.builtin].name;
  return op.kind == OPERATOR_ELEMENTWISE ? "an elementwise function" : "a Lua function";
}

void operator_check_operand(lua_State *L, int operator_index, int operand_index) {
  const Operator *op = object_test(L, operator_index);
  if (op) operand_check(L, *op, operand_index);
}

void operator_combine(lua_State *L, int operator_index) {
  const Operator *op = object_test(L, operator_index);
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
