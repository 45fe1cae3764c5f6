/* Which of the running functions are the user's, and not C or mpilua's own Lua. */
#ifndef MPILUA_ARRAY_CALLER_H
#define MPILUA_ARRAY_CALLER_H

#include <lua.h>
#include <stdbool.h>

/* For a frame from lua_getstack, whose source and line it fills in. */
bool caller_is_user(lua_State *L, lua_Debug *frame);

/* Finds the innermost function that is the user's, from `level` outwards. If it passes methods that
 * are written in Lua, `*method` becomes the name of the outermost, which ends at a ']'. `method`
 * may be NULL. Never raises and never allocates. */
bool caller_find(lua_State *L, int level, lua_Debug *frame, const char **method);

/* Pushes "file:line: " for the innermost function that is the user's, or "". */
const char *caller_push_place(lua_State *L);

#endif
