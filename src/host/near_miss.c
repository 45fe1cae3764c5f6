#include "host/near_miss.h"

#include <lauxlib.h>
#include <string.h>

#include "array/advice.h"

static const Vocabulary module = {"mpi has", "mpi.",
                                  .habits = (const Habit[]){{"COMM_WORLD", "mpi.world"},
                                                            {"COMM_SELF", "mpi.self"},
                                                            {"rank", "mpi.world.rank"},
                                                            {"size", "mpi.world.size"},
                                                            {"Get_processor_name", "mpi.hostname"},
                                                            {"Request", "mpi.waitall and its kin"},
                                                            {"Op", "a plain function"},
                                                            {"IN_PLACE", "the option out"},
                                                            {"empty", "mpi.zeros"},
                                                            {"ones", "mpi.zeros(...):fill(1)"},
                                                            {"arange", "mpi.sequence"},
                                                            {NULL, NULL}}};

static const Vocabulary request = {"requests have", "request:",
                                   .habits = (const Habit[]){{"waitall", "mpi.waitall"},
                                                             {"waitany", "mpi.waitany"},
                                                             {"result", "request:wait"},
                                                             {"done", "request:test"},
                                                             {NULL, NULL}}};

/* Watches the methods of the registered metatable that has this __name. */
static void watch_class(lua_State *L, const char *class, const Vocabulary *vocabulary) {
  int top = lua_gettop(L);
  for (lua_pushnil(L); lua_next(L, LUA_REGISTRYINDEX); lua_settop(L, top + 1))
    if (lua_istable(L, -1) && lua_getfield(L, -1, "__name") == LUA_TSTRING &&
        strcmp(lua_tostring(L, -1), class) == 0 && lua_getfield(L, -2, "__index") == LUA_TTABLE)
      advice_watch(L, vocabulary);
}

void near_miss_open(lua_State *L) {
  watch_class(L, "mpilua.Request", &request);
  advice_watch(L, &module);
  /* A value may hold the module, and a C function travels only as a field of a loaded module. */
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  lua_getmetatable(L, -2);
  lua_setfield(L, -2, "mpilua.near_miss");
  lua_pop(L, 1);
}
