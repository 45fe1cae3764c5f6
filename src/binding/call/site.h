/* Where in the user's program a call was made. */
#ifndef MPILUA_BINDING_CALL_SITE_H
#define MPILUA_BINDING_CALL_SITE_H

#include <stdbool.h>

#include "binding/call/observer.h"

typedef struct {
  char name[LUA_IDSIZE]; /* of the method written in Lua that made the call, if one did */
  char place[SITE_SIZE]; /* "job.lua:12" */
} Site;

/* True if a method written in Lua made the call. Never raises and never allocates. */
bool site_find(lua_State *L, const char *name, Site *site);

#endif
