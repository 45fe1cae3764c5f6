/* Makes a line of a CSV file, for comm:write_csv. */
#ifndef MPILUA_TEXT_CSV_FORMAT_H
#define MPILUA_TEXT_CSV_FORMAT_H

#include <lua.h>

/* csv_format(row, names, separator, verbatim) -> the line without its end; or nil and the name of a
 * field that is no string, number, boolean or nil */
int csv_format_row(lua_State *L);

#endif
