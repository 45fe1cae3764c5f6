#include "operator/operator.h"

#include "operator/merge.h"
#include "operator/object.h"
#include "operator/operand.h"

bool operator_identify(lua_State *L, int index, Operator *op) {
  const Operator *ours = object_test(L, index);
  *op = ours ? *ours : (Operator){OPERATOR_FUNCTION, BUILTIN_COUNT};
  return ours || object_is_callable(L, index);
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
