/* The state of a collective that combines values, and its two ways to do so. */
#ifndef MPILUA_BINDING_REDUCTION_H
#define MPILUA_BINDING_REDUCTION_H

#include "binding/collective.h"
#include "core/typed.h"
#include "operator/operator.h"

enum { SLOT_VALUE = SLOT_FIRST, SLOT_OPERATOR = SLOT_SECOND, SLOT_OPTIONS = SLOT_THIRD };

typedef struct {
  Collective collective;
  Schedule schedule;
  Operator op;
  bool has_result; /* on this rank */

  /* Whole values. The one so far is in SLOT_RESULT, in the collective's parcel, or in both. */
  Cargo cargo;
  bool is_unpacked;
  bool is_packed;
  Placement placement;

  /* Arrays, element by element. */
  const Array *array; /* NULL for whole values */
  Typed typed;
  Kernel kernel;
  struct {
    void *out;
    const void *left;
    const void *right;
    size_t count;
  } piece;
} Reduction;

/* Readies a number or boolean under a built-in, which can never fail. False for anything else. */
bool reduction_prepare_scalar(Reduction *reduction);
/* These two are for the step that prepares the call. */
void reduction_prepare_value(lua_State *L, Reduction *reduction);
void reduction_prepare_array(lua_State *L, Reduction *reduction);

void reduction_run_value(Reduction *reduction, int audience);

/* Replaces the two values on top of a step's stack by their combination. */
void reduction_combine(lua_State *L);

#endif
