/* The iterator behind comm:lines. */
#ifndef MPILUA_TEXT_LINES_H
#define MPILUA_TEXT_LINES_H

#include <lua.h>

/* file_size(path) -> size, or nil and why the file cannot be shared out */
int lines_file_size(lua_State *L);

/* iterate_lines(portions, skip) -> what a generic `for` takes, closing value and all.
 * A portion is {path, begin, end, file_size}. */
int lines_iterate(lua_State *L);

#endif
