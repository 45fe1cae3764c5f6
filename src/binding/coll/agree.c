/* agree(comm, name, failure [, root [, detail]]): an opening and nothing more, under any name. The
 * collectives that are written in Lua check their arguments and their local steps with it. */
#include <string.h>

#include "binding/call/handle.h"
#include "binding/coll/blocking.h"
#include "binding/coll/methods.h"

enum { NAME = 2, FAILURE, ROOT, DETAIL };

static void add_detail(LuaCollective *collective, Buffer *details) {
  collective_add_detail(details, lua_tostring(collective->L, DETAIL));
}

static bool read_terms(LuaCollective *collective) {
  lua_State *L = collective->L;
  size_t size = 0;
  const char *failure = lua_tolstring(L, FAILURE, &size);
  collective_set_root(collective,
                      failure || lua_isnil(L, ROOT) ? NOBODY : (int)lua_tointeger(L, ROOT));
  if (failure) collective_fail_with(&collective->core, failure, size);
  const char *detail = failure ? NULL : lua_tolstring(L, DETAIL, &size);
  if (detail) collective_require_text(&collective->core, detail, size);
  if (detail) collective->add_details = add_detail;
  return true;
}

static int agree(lua_State *L) {
  lua_settop(L, DETAIL);
  CollectiveMethod method = {luaL_checkstring(L, NAME), .read_plainly = read_terms};
  if (!luaL_optstring(L, FAILURE, NULL)) {
    luaL_optinteger(L, ROOT, NOBODY);
    luaL_optstring(L, DETAIL, NULL);
  }
  luaL_checkstack(L, SLOT_ROOM, NULL);
  Comm *comm = handle_check_collective(L, SLOT_SELF, method.name);
  Call call;
  call_begin(&call, L, method.name);
  blocking_run(&call, &(LuaCollective){0}, &method, DETAIL, comm);
  return call_end(&call, 0);
}

const luaL_Reg agree_internals[] = {{"agree", agree}, {NULL, NULL}};
