/* Reaching the rows of an array by index. Indices count from 1, as they do in Lua. */
#ifndef MPILUA_ARRAY_ROWS_H
#define MPILUA_ARRAY_ROWS_H

#include "array/array.h"
#include "base/kernel.h"

enum { INDEX_BATCH = 512 };

/* The arguments of a:put, checked. Neither the indices nor the values overlap the target. */
typedef struct {
  const Array *target;
  const Array *indices;
  const char *values;
  size_t step;  /* 1 if each index has a row of values, and 0 if one row serves them all */
  size_t width; /* the elements in a row */
  size_t row_bytes;
} Put;

/* Reads the arguments 1 to 3, and pushes whatever it has to convert or copy. */
Put rows_check_put(lua_State *L);

/* Stores the values or, unless `builtin` is BUILTIN_COUNT, combines them with what is there. */
void rows_put(const Put *put, Builtin builtin);

/* Row i of `out` becomes row indices[i] of `in`. */
void rows_gather(void *out, const void *in, size_t row_bytes, const int64_t *indices, size_t count);

/* Row indices[i] of `out` becomes row i * step of `in`, in order. */
void rows_scatter(void *out, size_t row_bytes, const int64_t *indices, const void *in, size_t step,
                  size_t count);

/* Pushes the rows at indices that are known to be inside the array. */
Array *rows_push_taken(lua_State *L, const Array *array, const Array *indices);

#endif
