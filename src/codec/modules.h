/* The names that values have in loaded modules. Of several, the one that a receiver is likeliest to
 * have is chosen, whatever the order of loading. Nothing here runs the collector. */
#ifndef MPILUA_CODEC_MODULES_H
#define MPILUA_CODEC_MODULES_H

#include <lua.h>
#include <stdbool.h>

/* Pushes package.loaded. If there is none, pushes nothing and returns false. */
bool modules_push_loaded(lua_State *L);
/* If the value on top of the stack is a loaded module, pushes its name. */
bool modules_find(lua_State *L);
/* If the value on top is a field of a loaded module, pushes the module's name and the field's. */
bool modules_find_field(lua_State *L);

#endif
