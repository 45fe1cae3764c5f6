/* The functions of Lua's standard library that a translated function may call. */
#ifndef MPILUA_VECTOR_LIBRARY_H
#define MPILUA_VECTOR_LIBRARY_H

#include <lua.h>

#include "vector/value.h"

enum { LIBRARY_MAX_RESULTS = 2 };

typedef struct LibraryFunction LibraryFunction;

typedef struct {
  Value results[LIBRARY_MAX_RESULTS];
  int result_count;
  NodeId raises;
  /* The type of a result can depend on the element: math.floor gives a float where no integer is
   * large enough. In these lanes the first result is `other`. */
  NodeId takes_other;
  Value other;
  const char *text; /* unless NULL, the first result is this string */
  bool unsupported; /* with such arguments */
} LibraryCall;

/* NULL unless the value is one of them, under whatever name it was found. */
const LibraryFunction *library_find(lua_State *L, int index);

/* Whether it is `error`, after whose mention a branch need not be followed. */
bool library_only_raises(const LibraryFunction *function);

LibraryCall library_call(Graph *graph, const LibraryFunction *function, const Value *arguments,
                         int count);

#endif
