/* The state of a collective that combines values, and its ways to do so: whole values
 * (reduction_value.h), scalars (reduction_scalar.h), and arrays element by element
 * (reduction_array.h). */
#ifndef MPILUA_BINDING_COLL_REDUCTION_H
#define MPILUA_BINDING_COLL_REDUCTION_H

#include "binding/coll/collective.h"
#include "codec/scalar.h"
#include "core/coll/alltoall.h"
#include "core/coll/array.h"
#include "core/coll/scan.h"
#include "operator/operator.h"

enum { SLOT_VALUE = SLOT_FIRST, SLOT_OPERATOR = SLOT_SECOND, SLOT_OPTIONS = SLOT_THIRD };

typedef struct {
  Dtype dtype;
  union {
    lua_Number number;
    lua_Integer integer;
    bool truth;
    uint64_t bits;
  };
} Scalar;

typedef struct {
  LuaCollective base;
  Schedule schedule;
  Operator op;
  bool has_result; /* on this rank */
  bool is_of_arrays;

  /* Whole values. The one so far is in SLOT_RESULT, in the collective's payload, or in both. */
  Operand operand;
  bool is_rebuilt;
  bool is_encoded;
  bool is_borrowed; /* it is what the operator returned, which the operator may still change */
  Placement placement;

  Scalar scalar;
  unsigned char scalar_bytes[SCALAR_BYTES];

  union {
    Reduce reduce;
    Scan scan;
    Alltoall alltoall;
    struct {
      ArrayReduction arrays;
      Kernel kernel;
      ArrayRound piece; /* for the step that combines it in Lua */
    };
  };
} Reduction;

#endif
