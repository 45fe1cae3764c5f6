#include "text/text.h"

#include <lauxlib.h>

#include "text/csv_format.h"
#include "text/csv_probe.h"
#include "text/csv_rows.h"
#include "text/lines.h"
#include "text/paths.h"
#include "text/walk.h"

static const luaL_Reg functions[] = {{"glob", paths_glob}, {NULL, NULL}};

static const luaL_Reg internal_functions[] = {
    {"file_size", walk_file_size},    {"knows_encoding", walk_knows_encoding},
    {"iterate_lines", lines_iterate}, {"iterate_csv", csv_rows_iterate},
    {"csv_format", csv_format_row},   {NULL, NULL}};

void text_open(lua_State *L) {
  luaL_setfuncs(L, functions, 0);
  lua_getfield(L, -1, "internal");
  luaL_setfuncs(L, internal_functions, 0);
  luaL_setfuncs(L, csv_probe_functions, 0);
  lua_pop(L, 1);
}
