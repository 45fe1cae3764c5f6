/* Where in the user's program a call was made. */
#ifndef MPILUA_BINDING_SITE_H
#define MPILUA_BINDING_SITE_H

#include "binding/observer.h"

typedef struct {
  char name[LUA_IDSIZE]; /* of the method written in Lua that made the call, if one did */
  char place[SITE_SIZE]; /* "job.lua:12" */
} Site;

/* Never raises and never allocates. */
void site_find(lua_State *L, const char *name, Site *site);

#endif
