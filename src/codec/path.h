/* The way to a value inside another, as an error names it. */
#ifndef MPILUA_CODEC_PATH_H
#define MPILUA_CODEC_PATH_H

#include <lua.h>
#include <stdbool.h>

/* Pushes the step that the key at the index `key` takes in a path like config.handlers[2]. */
void path_push_key(lua_State *L, int key, bool first);

#endif
