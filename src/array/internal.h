/* What the files of this layer share. */
#ifndef MPILUA_ARRAY_INTERNAL_H
#define MPILUA_ARRAY_INTERNAL_H

#include <lauxlib.h>

#include "array/array.h"

enum { LARGEST_ELEMENT = 16 };

/* array.c */
/* Pushes the metatable of arrays. True if this call made it, and it is still to be filled. */
bool array_new_metatable(lua_State *L);
/* Pushes a description such as "float64[3, 4]". */
const char *array_describe(lua_State *L, const Layout *layout);
Dtype array_check_dtype(lua_State *L, int argument);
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
/* Pushes a copy. */
Array *bulk_copy_as(lua_State *L, const Array *array, Dtype dtype);
/* Fills `bytes` bytes with copies of an element. */
void bulk_repeat(void *out, size_t bytes, const void *element, size_t size);
/* The argument if it is an array of the dtype, or else a pushed conversion of it. */
const Array *bulk_check_source(lua_State *L, int argument, Dtype dtype);
/* Copies the list or array at `argument` into `array`, or raises with `array` unchanged. */
void bulk_assign(lua_State *L, Array *array, int argument);

/* format.c */
/* Pushes an element's text. */
const char *format_element(lua_State *L, Dtype dtype, const void *element);

/* Each file's share of the module's functions, of the methods and of the metamethods. */
extern const luaL_Reg access_methods[], access_metamethods[];
extern const luaL_Reg nested_functions[], nested_methods[];
extern const luaL_Reg bulk_functions[], bulk_methods[], bulk_metamethods[];
extern const luaL_Reg format_metamethods[];

#endif
