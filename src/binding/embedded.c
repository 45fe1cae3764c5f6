#include "binding/embedded.h"

#include <lauxlib.h>
#include <string.h>

const EmbeddedSource *embedded_find(const char *name) {
  const EmbeddedSource *source = embedded_sources;
  while (source->name && strcmp(source->name, name) != 0) source++;
  return source->name ? source : NULL;
}

void embedded_run(lua_State *L, const char *name) {
  const EmbeddedSource *source = embedded_find(name);
  if (!source) {
    luaL_error(L, "module '%s' is not part of mpilua", name);
    return;
  }
  const char *chunk_name = lua_pushfstring(L, "=[%s]", name);
  if (luaL_loadbufferx(L, (const char *)source->text, source->size, chunk_name, "t") != LUA_OK)
    lua_error(L);
  lua_remove(L, -2);
  lua_pushstring(L, name);
  lua_call(L, 1, 1);
}

static int load_module(lua_State *L) {
  embedded_run(L, luaL_checkstring(L, 1));
  return 1;
}

void embedded_preload(lua_State *L) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  for (const EmbeddedSource *source = embedded_sources; source->name; source++) {
    lua_pushcfunction(L, load_module);
    lua_setfield(L, -2, source->name);
  }
  lua_pop(L, 1);
}
