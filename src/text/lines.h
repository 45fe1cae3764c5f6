/* The iterator behind comm:lines. It gives the lines that start within a portion, so portions that
 * tile a file give each line once, and it looks past a portion only to finish the last one. */
#ifndef MPILUA_TEXT_LINES_H
#define MPILUA_TEXT_LINES_H

#include <lua.h>

/* iterate_lines(portions, encoding, lines_to_skip_in_each_file), as in walk.h */
int lines_iterate(lua_State *L);

#endif
