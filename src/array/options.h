/* The tables of options that calls take, and warnings about arguments that they drop. A list of
 * `names` ends with NULL. */
#ifndef MPILUA_ARRAY_OPTIONS_H
#define MPILUA_ARRAY_OPTIONS_H

#include <lua.h>
#include <stdbool.h>

/* Pushes the value of each option in `names`, in their order and nil where it is not given, and
 * returns NULL. If the value at `index` is neither nil nor a table of such options, it pushes and
 * returns the cause, for the caller to raise in its own way. Only a cause takes memory. */
const char *options_push(lua_State *L, int index, const char *const names[]);

/* The same, but raises "bad argument". Returns the stack index of the first value. */
int options_read(lua_State *L, int argument, const char *const names[]);

/* Raises unless the argument is a table of such options. Pushes nothing. */
void options_check(lua_State *L, int argument, const char *const names[]);

/* Whether the value is a table that has a string key and cannot be called. Where a call ignored an
 * argument before it gained options, nothing else counts as them. */
bool options_given(lua_State *L, int index);

/* Was the running function called by one of the user's, and not by C or by mpilua's own Lua? */
bool options_is_called_by_user(lua_State *L);

/* Gives Lua a warning, formatted as by lua_pushfstring, behind the user's file and line. It does so
 * once for each place and text. Raises only if memory runs out. */
void options_warn(lua_State *L, const char *format, ...);

/* Warns that `call` drops the argument, unless that is nil. `advice` may be NULL. */
static inline void options_warn_dropped(lua_State *L, int argument, const char *call,
                                        const char *advice) {
  if (lua_type(L, argument) > LUA_TNIL)
    options_warn(L, "%s ignores its extra argument%s%s", call, advice ? "; " : "",
                 advice ? advice : "");
}

/* Adds `options_given(value)` and `warn_dropped(value, call [, advice])` to the table on top, for
 * calls written in Lua. */
void options_open(lua_State *L);

#endif
