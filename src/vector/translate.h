/* From a Lua function to the graph of what it computes. */
#ifndef MPILUA_VECTOR_TRANSLATE_H
#define MPILUA_VECTOR_TRANSLATE_H

#include <lua.h>

#include "vector/graph.h"
#include "vector/signature.h"

enum { TRANSLATION_REASON_SIZE = 128 };

typedef struct {
  Graph graph;
  NodeId result;
  NodeId raises; /* true in the lanes that only calling the function can settle */
  char reason[TRANSLATION_REASON_SIZE];
} Translation;

/* False, with only `reason` set, if the value at `function` cannot be translated. */
bool translate(lua_State *L, int function, const VectorSignature *signature,
               Translation *translation);

#endif
