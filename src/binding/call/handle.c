#include "binding/call/handle.h"

#include <lauxlib.h>
#include <string.h>

#include "array/advice.h"
#include "binding/call/call.h"
#include "binding/call/observer.h"
#include "binding/embedded.h"
#include "core/coll/derive.h"
#include "workflow/task_watch.h"

enum { SPARE_COMMUNICATORS = 64 };

static const char handle_tag;
static const char inheritance_key;
static void (*push_raw)(lua_State *L, int index);

Handle *handle_test(lua_State *L, int index) {
  Handle *handle = lua_touserdata(L, index);
  bool matches = handle && lua_rawlen(L, index) == sizeof *handle && handle->tag == &handle_tag;
  return matches ? handle : NULL;
}

static Handle *check_self(lua_State *L, int index, const char *name) {
  Handle *handle = handle_test(L, index);
  if (!handle) call_refuse(L, name, "it needs a communicator; write a colon before it, not a dot");
  return handle;
}

Comm *handle_check(lua_State *L, int index, const char *name) {
  return handle_use(L, check_self(L, index, name), name);
}

Comm *handle_check_collective(lua_State *L, int index, const char *name) {
  Handle *handle = check_self(L, index, name);
  if (handle->is_in_local_step)
    call_refuse(L, name,
                "a collective is not allowed inside a task, an operator or another function that "
                "a collective calls, since the other ranks do not run it too");
  return handle_use(L, handle, name);
}

static Comm *comm_of(lua_State *L, Handle *handle, const char *name) {
  if (!handle->comm && handle->attach) handle->comm = handle->attach();
  if (!handle->comm) call_refuse(L, name, "the communicator has been freed");
  return handle->comm;
}

Comm *handle_check_nested(lua_State *L, int index, const char *name) {
  Handle *handle = check_self(L, index, name);
  call_check_nested(L, name);
  return comm_of(L, handle, name);
}

Comm *handle_use(lua_State *L, Handle *handle, const char *name) {
  call_check(L, name);
  return comm_of(L, handle, name);
}

static int release(lua_State *L) {
  Handle *handle = check_self(L, 1, "free");
  if (handle->attach || !handle->comm || task_watch_is_isolated()) return 0;
  comm_close(handle->comm);
  handle->comm = NULL;
  return 0;
}

static int method_free(lua_State *L) {
  if (check_self(L, 1, "free")->attach) luaL_error(L, "mpi.world and mpi.self cannot be freed");
  return release(L);
}

static int to_string(lua_State *L) {
  Handle *handle = check_self(L, 1, "tostring");
  lua_getfield(L, 1, "rank");
  lua_getfield(L, 1, "size");
  lua_pushfstring(L, "communicator (rank %I of %I%s)", lua_tointeger(L, -2), lua_tointeger(L, -1),
                  handle->comm || handle->attach ? "" : ", freed");
  return 1;
}

/* Replaces the method on top of the stack. */
static void announce_calls(lua_State *L, const char *name) {
  embedded_run(L, "mpilua.announce");
  lua_insert(L, -2);
  lua_pushstring(L, name);
  lua_pushcfunction(L, call_announce);
  lua_call(L, 3, 1);
}

static const Vocabulary vocabulary = {
    "communicators have", "comm:", "comm.",
    (const char *const[]){"rank", "size", "raw", "dims", "coords", "periodic", NULL},
    (const Habit[]){{"broadcast", "comm:bcast"},
                    {"receive", "comm:recv"},
                    {"Clone", "comm:dup"},
                    {"Create_cart", "comm:cart"},
                    {"Split_type", "comm:split_shared"},
                    {"Abort", "mpi.abort"},
                    {NULL, NULL}}};

/* Pushes the name of the module of each method that is written in Lua, by the method's name. */
static void push_method_modules(lua_State *L) {
  static const char prefix[] = "mpilua.methods.";
  lua_newtable(L);
  for (const EmbeddedSource *source = embedded_sources; source->name; source++) {
    if (strncmp(source->name, prefix, strlen(prefix)) != 0) continue;
    lua_pushstring(L, source->name);
    lua_setfield(L, -2, source->name + strlen(prefix));
  }
}

/* Those names are the upvalue. */
static int load_method(lua_State *L) {
  if (lua_type(L, 2) != LUA_TSTRING) return 0;
  if (lua_getfield(L, lua_upvalueindex(1), lua_tostring(L, 2)) == LUA_TNIL) {
    lua_pushvalue(L, 1);
    lua_pushvalue(L, lua_upvalueindex(1));
    advice_on_missing_name(L, &vocabulary, lua_gettop(L) - 1, 2, lua_tostring(L, 2));
    return 0;
  }
  embedded_run(L, lua_tostring(L, -1));
  if (observer_current) announce_calls(L, lua_tostring(L, 2));
  lua_pushvalue(L, 2);
  lua_pushvalue(L, -2);
  lua_rawset(L, 1);
  return 1;
}

/* Pushes the metatable through which a communicator's fields lead on to the methods. */
static void push_inheritance(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &inheritance_key) == LUA_TTABLE) return;
  lua_pop(L, 1);
  lua_createtable(L, 0, 1);
  lua_newtable(L);
  lua_pushcfunction(L, method_free);
  lua_setfield(L, -2, "free");
  lua_createtable(L, 0, 1);
  push_method_modules(L);
  lua_pushcclosure(L, load_method, 1);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
  lua_setfield(L, -2, "__index");
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &inheritance_key);
}

void handle_open(lua_State *L, void (*raw_pusher)(lua_State *L, int index)) {
  push_raw = raw_pusher;
  push_inheritance(L);
  lua_getfield(L, -1, "__index");
  lua_remove(L, -2);
}

void handle_push_fields(lua_State *L, int index) {
  lua_getiuservalue(L, index, 1);
}

void handle_set_place(lua_State *L, int index, int rank, int size) {
  handle_push_fields(L, index);
  lua_pushinteger(L, rank);
  lua_setfield(L, -2, "rank");
  lua_pushinteger(L, size);
  lua_setfield(L, -2, "size");
  lua_pop(L, 1);
}

/* Each has a metatable of its own, so that Lua finds fields and methods without calling C. */
Handle *handle_new(lua_State *L) {
  static const luaL_Reg metamethods[] = {
      {"__gc", release}, {"__close", release}, {"__tostring", to_string}, {NULL, NULL}};
  Handle *handle = lua_newuserdatauv(L, sizeof *handle, 1);
  *handle = (Handle){.tag = &handle_tag};
  lua_createtable(L, 0, 5);
  luaL_setfuncs(L, metamethods, 0);
  lua_pushliteral(L, "mpilua.Comm");
  lua_setfield(L, -2, "__name");
  lua_createtable(L, 0, 3);
  push_inheritance(L);
  lua_setmetatable(L, -2);
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, -4, 1);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
  handle_set_place(L, -1, 0, 0);
  handle_push_fields(L, -1);
  push_raw(L, -2);
  lua_setfield(L, -2, "raw");
  lua_pop(L, 1);
  return handle;
}

/* To the collector a communicator is a few bytes, so it would let MPI run out of them. */
void handle_collect_dropped(lua_State *L) {
  static size_t fewest;
  if (comm_count() < fewest) fewest = comm_count();
  if (comm_count() < 2 * fewest + SPARE_COMMUNICATORS && comm_count() < MOST_COMMUNICATORS) return;
  lua_gc(L, LUA_GCCOLLECT);
  fewest = comm_count();
}
