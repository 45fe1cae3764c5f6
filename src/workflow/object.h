/* Userdata that hold what the system has lent. Lua code keeps them in <close> variables, so they
 * are given back from C: after Ctrl-C at the prompt, no Lua code gets to finish. */
#ifndef MPILUA_WORKFLOW_OBJECT_H
#define MPILUA_WORKFLOW_OBJECT_H

#include <lauxlib.h>

/* Registers the metatable. `close` is also a method, and may be called more than once. */
static inline void object_define(lua_State *L, const char *name, const luaL_Reg *methods,
                                 lua_CFunction close) {
  const luaL_Reg closers[] = {{"close", close}, {"__close", close}, {"__gc", close}, {NULL, NULL}};
  luaL_newmetatable(L, name);
  luaL_setfuncs(L, methods, 0);
  luaL_setfuncs(L, closers, 0);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
}

#endif
