/* The function inside an elementwise operator, and running it over elements. */
#ifndef MPILUA_OPERATOR_ELEMENTWISE_H
#define MPILUA_OPERATOR_ELEMENTWISE_H

#include <lua.h>

#include "vector/vector.h"

static inline void elementwise_push_function(lua_State *L, int operator_index) {
  lua_getiuservalue(L, operator_index, 1);
}

static inline VectorSignature elementwise_signature(Dtype dtype) {
  return (VectorSignature){
      .output = dtype, .arity = 2, .arguments = {{.dtype = dtype}, {.dtype = dtype}}};
}

/* As a Kernel. A message that it raises names the two elements. */
void elementwise_combine(lua_State *L, int operator_index, Dtype dtype, void *out, const void *left,
                         const void *right, size_t count);

#endif
