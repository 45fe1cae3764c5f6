/* The typed array, as the layers above see it. */
#ifndef MPILUA_ARRAY_ARRAY_H
#define MPILUA_ARRAY_ARRAY_H

#include <lauxlib.h>

#include "base/dtype.h"

typedef struct {
  void *data;   /* never NULL, and it never moves */
  size_t count; /* of elements */
  size_t bytes;
  Layout layout;
} Array;

/* The metatable of arrays in the state that opened the module last, for as long as that state
 * lives. It saves a look into the registry. */
extern const void *_Atomic array_known_metatable;

/* NULL if the value is no array. Never raises and never allocates. */
Array *array_test(lua_State *L, int index);
Array *array_check(lua_State *L, int argument);
Dtype array_check_dtype(lua_State *L, int argument);
/* The same for a value that was taken out of that argument. */
Dtype array_dtype_at(lua_State *L, int index, int argument);

/* These push an array. They raise if the layout overflows or memory runs out. */
Array *array_new(lua_State *L, const Layout *layout);              /* uninitialized */
Array *array_wrap(lua_State *L, const Layout *layout, void *data); /* over the caller's memory */
/* Takes over a block of exactly the layout's bytes, and sets `*block` to NULL once it owns it. */
Array *array_adopt(lua_State *L, const Layout *layout, void **block);
/* Over part of the memory of the array at index `base`, which it keeps alive. */
Array *array_view(lua_State *L, int base, const Layout *layout, void *data);

/* Pushes a copy in that dtype. Raises if an element does not fit it. */
Array *array_copy_as(lua_State *L, const Array *array, Dtype dtype);

/* Copies the list or array at `argument` into `array`, or raises with `array` unchanged. */
void array_assign(lua_State *L, Array *array, int argument);
/* Pushes a copy whose axis i is the array's axis order[i], or with NULL has the axes reversed. */
Array *array_transposed(lua_State *L, const Array *array, const int *order);

void array_push_element(lua_State *L, Dtype dtype, const void *element);
/* Pushes the element as text. */
const char *array_describe_element(lua_State *L, Dtype dtype, const void *element);
/* False, with nothing stored, if the value at `index` does not fit the dtype. */
bool array_try_store_element(lua_State *L, int index, Dtype dtype, void *element);
/* Pushes the reason why it does not. */
const char *array_describe_misfit(lua_State *L, int index, Dtype dtype);
/* Raises with that reason. */
void array_store_element(lua_State *L, int index, Dtype dtype, void *element);
/* Makes every byte 0 or 1, for elements of dtype bool that come from outside. */
void element_normalize_bools(void *elements, size_t count);

/* Adds the array functions to the table on top of the stack. */
void array_open(lua_State *L);
/* After that, gives arrays the methods of a higher layer. */
void array_add_methods(lua_State *L, const luaL_Reg *added);
/* The same for metamethods, which get the table of methods as their upvalue. */
void array_add_metamethods(lua_State *L, const luaL_Reg *added);

/* Pushes the metatable of arrays. True if this call made it, and it is still to be filled. */
bool array_new_metatable(lua_State *L);
/* Pushes a description such as "float64[3, 4]". */
const char *array_describe(lua_State *L, const Layout *layout);
void array_push_shape(lua_State *L, const Layout *layout);
/* Raises if the size overflows. */
size_t array_checked_bytes(lua_State *L, const Layout *layout);
bool array_overlaps(const Array *left, const Array *right);
/* Pushes an array over the start of an open file, whose changes all who map it see. */
Array *array_map_file(lua_State *L, const Layout *layout, int file);
/* Pushes the array at `index`, which must have the layout, or if that is nil a new one. */
Array *array_push_out(lua_State *L, int index, const Layout *layout);
/* The lengths of the axes are the arguments from `first` on, or one list there. */
void array_check_shape(lua_State *L, int first, Layout *layout);
void array_check_shape_between(lua_State *L, int first, int last, Layout *layout);

static inline size_t array_row_bytes(const Array *array) {
  return array->bytes ? array->bytes / array->layout.shape[0] : 0;
}

#endif
