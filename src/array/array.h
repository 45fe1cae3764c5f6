/* The typed array, as the layers above see it. */
#ifndef MPILUA_ARRAY_ARRAY_H
#define MPILUA_ARRAY_ARRAY_H

#include <lua.h>

#include "base/dtype.h"

typedef struct {
  void *data;   /* never NULL, and it never moves */
  size_t count; /* of elements */
  size_t bytes;
  Layout layout;
} Array;

/* NULL if the value is no array. Never raises and never allocates. */
Array *array_test(lua_State *L, int index);
Array *array_check(lua_State *L, int argument);
Dtype array_check_dtype(lua_State *L, int argument);

/* These push an array. They raise if the layout overflows or memory runs out. */
Array *array_new(lua_State *L, const Layout *layout);              /* uninitialized */
Array *array_wrap(lua_State *L, const Layout *layout, void *data); /* over the caller's memory */
/* Takes over a block of exactly the layout's bytes, and sets `*block` to NULL once it owns it. */
Array *array_adopt(lua_State *L, const Layout *layout, void **block);
/* Over part of the memory of the array at index `base`, which it keeps alive. */
Array *array_view(lua_State *L, int base, const Layout *layout, void *data);

/* Pushes a copy in that dtype. Raises if an element does not fit it. */
Array *array_copy_as(lua_State *L, const Array *array, Dtype dtype);

void array_push_element(lua_State *L, Dtype dtype, const void *element);
/* Pushes the element as text. */
const char *array_describe_element(lua_State *L, Dtype dtype, const void *element);
/* Raises if the value at `index` does not fit the dtype. */
void array_store_element(lua_State *L, int index, Dtype dtype, void *element);

/* Adds the array functions to the table on top of the stack. */
void array_open(lua_State *L);

#endif
