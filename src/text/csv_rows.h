/* The iterator behind comm:csv. It gives the rows that start within a portion, as Lua tables. */
#ifndef MPILUA_TEXT_CSV_ROWS_H
#define MPILUA_TEXT_CSV_ROWS_H

#include <lua.h>

/* iterate_csv(portions, encoding, explain), as in walk.h, on portions of the class
 * mpilua.CsvPortion. At a fault it raises what explain(portion, name, offset, position, text)
 * returns: `position` counts fields from 1, and is the row's length if that is the fault. */
int csv_rows_iterate(lua_State *L);

#endif
