/* What the files of this layer share. */
#ifndef MPILUA_ARRAY_INTERNAL_H
#define MPILUA_ARRAY_INTERNAL_H

#include <lauxlib.h>

#include "array/array.h"

enum { LARGEST_ELEMENT = 16, CHUNK_BYTES = 4096 };

/* Room for elements between two kernels, small enough that a few stay in the first-level cache. */
typedef struct {
  _Alignas(64) char bytes[CHUNK_BYTES];
} Chunk;

/* array.c */
/* Pushes the metatable of arrays. True if this call made it, and it is still to be filled. */
bool array_new_metatable(lua_State *L);
/* Pushes a description such as "float64[3, 4]". */
const char *array_describe(lua_State *L, const Layout *layout);
/* Raises if the size overflows. */
size_t array_checked_bytes(lua_State *L, const Layout *layout);
bool array_overlaps(const Array *left, const Array *right);
/* Raises unless the two have one dtype and shape. `what` is the operation, for the message. */
void array_check_alike(lua_State *L, const char *what, const Array *left, const Array *right);
/* The lengths of the axes are the arguments from `first` on, or one list there. */
void array_check_shape(lua_State *L, int first, Layout *layout);

/* element.c */
/* False, with nothing stored, if the value does not fit the dtype. */
bool element_store(lua_State *L, int index, Dtype dtype, void *element);
/* Pushes the reason why the value does not fit. */
const char *element_misfit(lua_State *L, int index, Dtype dtype);
/* Makes every byte 0 or 1, for elements of dtype bool that come from outside. */
void element_normalize_bools(void *elements, size_t count);

/* nested.c */
/* Pushes the nested list at `index` as an array of the dtype. */
Array *nested_to_array(lua_State *L, int index, Dtype dtype);

/* bulk.c */
/* Writes the elements as another dtype. Raises at one that does not fit. */
void bulk_convert(lua_State *L, const Array *array, Dtype dtype, void *out);
/* Fills `bytes` bytes with copies of an element. */
void bulk_repeat(void *out, size_t bytes, const void *element, size_t size);
/* The argument if it is an array of the dtype, or else a pushed conversion of it. */
const Array *bulk_check_source(lua_State *L, int argument, Dtype dtype);
/* Copies the list or array at `argument` into `array`, or raises with `array` unchanged. */
void bulk_assign(lua_State *L, Array *array, int argument);

/* region.c */
/* Pushes a copy whose axis i is the array's axis order[i], or with NULL has the axes reversed. */
Array *region_transposed(lua_State *L, const Array *array, const int *order);

/* file.c */
const char *file_check_path(lua_State *L, int argument);
/* Pushes a zeroed userdata that `release` gets when it is closed or collected. */
void *file_new_resource(lua_State *L, size_t size, const char *name, lua_CFunction release);

/* Each file's share of the module's functions, of its private ones, of the methods and of the
 * metamethods. */
extern const luaL_Reg bulk_functions[], nested_functions[], npy_file_functions[];
extern const luaL_Reg exact_internals[], file_internals[], npy_file_internals[];
extern const luaL_Reg access_methods[], arithmetic_methods[], bulk_methods[], fold_methods[],
    nested_methods[], npy_file_methods[], region_methods[];
extern const luaL_Reg access_metamethods[], arithmetic_metamethods[], bulk_metamethods[],
    format_metamethods[];

#endif
