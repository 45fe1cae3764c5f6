/* Looking into a CSV file at any offset: for the Lua code that finds its header, settles the state
 * at each cut, and says on which line a fault is. */
#ifndef MPILUA_TEXT_CSV_PROBE_H
#define MPILUA_TEXT_CSV_PROBE_H

#include <lauxlib.h>

extern const luaL_Reg csv_probe_functions[];

#endif
