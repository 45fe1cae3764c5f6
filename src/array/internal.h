/* What the files of this layer share. */
#ifndef MPILUA_ARRAY_INTERNAL_H
#define MPILUA_ARRAY_INTERNAL_H

#include <lauxlib.h>

#include "array/array.h"

enum { LARGEST_ELEMENT = 16, BATCH_BYTES = 4096 };

/* Room for elements between two kernels, small enough that a few stay in the first-level cache. */
typedef struct {
  _Alignas(64) char bytes[BATCH_BYTES];
} Batch;

/* nested.c */
/* Pushes the nested list at `index` as an array of the dtype. */
Array *nested_to_array(lua_State *L, int index, Dtype dtype);
/* Whether the table on top has keys besides 1 to `length`. */
bool nested_has_stray_keys(lua_State *L, lua_Integer length);

/* bulk.c */
/* Writes the elements as another dtype. Raises at one that does not fit. */
void bulk_convert(lua_State *L, const Array *array, Dtype dtype, void *out);
/* Fills `bytes` bytes with copies of an element. */
void bulk_repeat(void *out, size_t bytes, const void *element, size_t size);
/* The argument if it is an array of the dtype, or else a pushed conversion of it. */
const Array *bulk_check_source(lua_State *L, int argument, Dtype dtype);
/* The source or, if it shares memory with the target, a pushed copy. */
const Array *bulk_apart_from(lua_State *L, const Array *source, const Array *target);
/* The same, but for a pass that reads each element just before it writes the one in its place. */
const Array *bulk_apart_or_aligned(lua_State *L, const Array *source, const Array *target);

/* file.c */
const char *file_check_path(lua_State *L, int argument);
/* Pushes a zeroed userdata that `release` gets when it is closed or collected. */
void *file_new_resource(lua_State *L, size_t size, const char *name, lua_CFunction release);

/* Each file's share of the module's functions, of its private ones, of the methods and of the
 * metamethods. */
extern const luaL_Reg bulk_functions[], map_functions[], nested_functions[], npy_file_functions[],
    random_functions[], sequence_functions[];
extern const luaL_Reg exact_internals[], file_internals[], npy_file_internals[], order_internals[],
    shared_internals[];
extern const luaL_Reg access_methods[], arithmetic_methods[], bulk_methods[], fold_methods[],
    locate_methods[], map_methods[], matmul_methods[], nested_methods[], npy_file_methods[],
    order_methods[], region_methods[], rows_methods[];
extern const luaL_Reg access_metamethods[], arithmetic_metamethods[], bulk_metamethods[],
    format_metamethods[];

#endif
