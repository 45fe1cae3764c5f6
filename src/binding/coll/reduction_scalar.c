#include "binding/coll/reduction_scalar.h"

#include "binding/coll/reduction_value.h"
#include "core/support/counters.h"

static Reduction *reduction_of(Operand *operand) {
  return CONTAINER_OF(operand, Reduction, operand);
}

static void push(lua_State *L, const Scalar *scalar) {
  switch (scalar->dtype) {
  case DTYPE_FLOAT64: lua_pushnumber(L, scalar->number); break;
  case DTYPE_INT64: lua_pushinteger(L, scalar->integer); break;
  default: lua_pushboolean(L, scalar->truth);
  }
}

static bool parse(const Payload *payload, Scalar *scalar) {
  const unsigned char *in = payload->head.data;
  bool is_boolean = *in == TAG_TRUE || *in == TAG_FALSE;
  scalar->dtype = *in == TAG_FLOAT ? DTYPE_FLOAT64 : is_boolean ? DTYPE_BOOL : DTYPE_INT64;
  if (!is_boolean) return scalar_read_number(in, payload->head.size, &scalar->bits) > 0;
  scalar->truth = *in == TAG_TRUE;
  return true;
}

static Payload *get(Operand *operand) {
  Reduction *reduction = reduction_of(operand);
  const Scalar *scalar = &reduction->scalar;
  unsigned char *start = reduction->scalar_bytes, *end = start + 1;
  switch (scalar->dtype) {
  case DTYPE_FLOAT64: end = scalar_write_tagged(start, TAG_FLOAT, scalar->bits, 8); break;
  case DTYPE_INT64: end = scalar_write_integer(start, scalar->integer); break;
  default: *start = scalar->truth ? TAG_TRUE : TAG_FALSE;
  }
  reduction->base.payload.head = (Buffer){.data = start, .size = (size_t)(end - start)};
  return &reduction->base.payload;
}

static void store(const Reduction *reduction) {
  push(reduction->base.L, &reduction->scalar);
  lua_replace(reduction->base.L, reduction->base.base + SLOT_RESULT);
}

static void combine(Operand *operand, Payload *received, Placement placement) {
  Reduction *reduction = reduction_of(operand);
  Scalar *mine = &reduction->scalar, theirs;
  if (!parse(received, &theirs) || theirs.dtype != mine->dtype) {
    store(reduction);
    reduction_value_take_over(reduction);
    operand->combine(operand, received, placement);
  } else if (placement == RECEIVED_REPLACES) {
    *mine = theirs;
  } else {
    const Scalar *left = placement == RECEIVED_GOES_RIGHT ? mine : &theirs;
    const Scalar *right = placement == RECEIVED_GOES_RIGHT ? &theirs : mine;
    kernel_for(reduction->op.builtin, mine->dtype)(&mine->bits, &left->bits, &right->bits, 1);
    counters.operator_calls++;
  }
}

static void deliver(Operand *operand, Payload *result) {
  if (result)
    collective_take_result(&reduction_of(operand)->base, result);
  else
    store(reduction_of(operand));
}

bool reduction_scalar_prepare(lua_State *L, int base, Reduction *reduction) {
  Builtin builtin = reduction->op.builtin;
  Scalar *scalar = &reduction->scalar;
  int index = base + SLOT_VALUE, type = lua_type(L, index);
  if (builtin > BUILTIN_BXOR) return false;
  if (builtin > BUILTIN_MAX && builtin <= BUILTIN_LXOR) {
    if (type != LUA_TBOOLEAN) return false;
    *scalar = (Scalar){DTYPE_BOOL, .truth = lua_toboolean(L, index)};
  } else if (lua_isinteger(L, index)) {
    *scalar = (Scalar){DTYPE_INT64, .integer = lua_tointeger(L, index)};
  } else {
    if (type != LUA_TNUMBER || builtin > BUILTIN_MAX) return false;
    *scalar = (Scalar){DTYPE_FLOAT64, .number = lua_tonumber(L, index)};
  }
  reduction->operand = (Operand){get, combine, deliver};
  return true;
}
