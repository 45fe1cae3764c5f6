/* The modules written in Lua, compiled into the binary. */
#ifndef MPILUA_BINDING_EMBEDDED_H
#define MPILUA_BINDING_EMBEDDED_H

#include <lua.h>
#include <stddef.h>

typedef struct {
  const char *name;
  const unsigned char *text;
  size_t size;
} EmbeddedSource;

/* Generated from lua/mpilua. The last entry has no name. */
extern const EmbeddedSource embedded_sources[];

/* NULL if there is none of that name. */
const EmbeddedSource *embedded_find(const char *name);
/* Lets `require` find them. */
void embedded_preload(lua_State *L);
/* Runs one and pushes what it returns. */
void embedded_run(lua_State *L, const char *name);

#endif
