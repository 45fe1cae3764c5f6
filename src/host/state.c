/* It has the panic and warning functions of luaL_newstate, which that does not export. */
#include "host/state.h"

#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/support/fatal.h"
#include "host/heap.h"

static int panic(lua_State *L) {
  fatal_error("an error outside any protected call: %s",
              lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : luaL_typename(L, -1));
}

/* A warning may come in pieces. One that is whole and starts with '@' is a command. */
static void show_warning(void *unused, const char *piece, int goes_on) {
  (void)unused;
  static bool is_on;
  static bool is_begun;
  if (!is_begun && !goes_on && *piece == '@') {
    if (strcmp(piece, "@on") == 0 || strcmp(piece, "@off") == 0) is_on = strcmp(piece, "@on") == 0;
    return;
  }
  if (is_on) fprintf(stderr, "%s%s%s", is_begun ? "" : "Lua warning: ", piece, goes_on ? "" : "\n");
  is_begun = goes_on;
}

static bool wants_system_heap(void) {
  const char *choice = getenv("MPILUA_HEAP");
  if (!choice || !*choice || strcmp(choice, "own") == 0) return false;
  if (strcmp(choice, "system") != 0)
    fatal_error("MPILUA_HEAP is '%s', not 'own' or 'system'", choice);
  return true;
}

lua_State *state_new(void) {
  if (wants_system_heap()) return luaL_newstate();
  lua_State *L = lua_newstate(heap_reallocate, NULL);
  if (!L) return NULL;
  lua_atpanic(L, panic);
  lua_setwarnf(L, show_warning, NULL);
  return L;
}
