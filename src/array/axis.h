/* An array as seen along one of its axes: `outer` slabs, one after the other, each of `length` rows
 * of `inner` elements. Whatever goes along an axis combines the rows of each slab. */
#ifndef MPILUA_ARRAY_AXIS_H
#define MPILUA_ARRAY_AXIS_H

#include "array/array.h"

enum { ALL_AXES = -1 };

typedef struct {
  const Array *array;
  int number; /* from 0, or ALL_AXES for the elements as one long axis */
  size_t outer, length, inner;
} Axis;

Axis axis_of(const Array *array, int number);

/* The axis that the options at `argument` name, if they do. */
Axis axis_check(lua_State *L, const Array *array, int argument, int otherwise);

/* Pushes an array for a result without the axis. If that leaves no axis, it has one element. */
Array *axis_new_result(lua_State *L, const Axis *axis, Dtype dtype);

/* Replaces that array, on top of the stack, by its element if it stands for a single one. */
void axis_finish_result(lua_State *L, const Axis *axis);

/* `position` is that of the slab's `inner` results among all. */
typedef void (*SlabVisitor)(void *context, const char *slab, size_t length, size_t inner,
                            size_t position);

/* Visits the slabs of an array that has elements. Small ones come side by side as one wider slab,
 * so that a kernel has enough elements to be worth its call. */
void axis_visit_slabs(const Axis *axis, SlabVisitor visit, void *context);

#endif
