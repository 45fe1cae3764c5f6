/* The methods that make communicators. */
#include <limits.h>

#include "binding/call/handle.h"
#include "binding/coll/blocking.h"
#include "binding/coll/methods.h"
#include "core/coll/derive.h"
#include "core/comm/runtime.h"

typedef struct {
  LuaCollective base;
  Derive derive;
  Handle *handle;
} Deriving;

static void make_handle(lua_State *L, void *context) {
  ((Deriving *)context)->handle = handle_new(L);
  lua_replace(L, SLOT_RESULT);
}

static void prepare_duplicate(lua_State *L, void *context) {
  static const char *const grid_fields[] = {"dims", "coords", "periodic"};
  make_handle(L, context);
  handle_push_fields(L, SLOT_RESULT);
  for (size_t i = 0; i < sizeof grid_fields / sizeof *grid_fields; i++) {
    lua_getfield(L, SLOT_SELF, grid_fields[i]);
    lua_setfield(L, -2, grid_fields[i]);
  }
}

static int read_number(lua_State *L, int index, const char *what, int least, int otherwise) {
  if (lua_isnil(L, index)) return otherwise;
  lua_Integer number = arguments_integer(L, index, what);
  if (number < least || number > INT_MAX)
    luaL_error(L, "%s is %I, but must be from %d to %d", what, number, least, INT_MAX);
  return (int)number;
}

static void prepare_split(lua_State *L, void *context) {
  Deriving *deriving = context;
  deriving->derive.color = read_number(L, SLOT_FIRST, "the color", 0, NOBODY);
  deriving->derive.key = read_number(L, SLOT_SECOND, "the key", INT_MIN, 0);
  make_handle(L, context);
}

static bool run(LuaCollective *collective) {
  return derive_run(&collective->core, &((Deriving *)collective)->derive);
}

static int derive(lua_State *L, const char *name, Derivation how, ProtectedStep prepare) {
  if (how != DERIVE_LIGHT) handle_collect_dropped(L);
  Comm *parent = handle_check_collective(L, SLOT_SELF, name);
  CollectiveMethod method = {name, .read = prepare, .run = run};
  Deriving deriving = {.derive.how = how};
  Call call;
  call_begin(&call, L, name);
  bool succeeded = blocking_run(&call, &deriving.base, &method, 0, parent);
  Comm *made = deriving.derive.made;
  if (succeeded && made) {
    deriving.handle->comm = made;
    handle_set_place(L, SLOT_RESULT, made->rank, made->size);
  } else {
    if (made) comm_close(made);
    lua_pushnil(L);
  }
  return call_end(&call, 1);
}

static int duplicate(lua_State *L) {
  return derive(L, "dup", DERIVE_DUPLICATE, prepare_duplicate);
}

static int split(lua_State *L) {
  return derive(L, "split", DERIVE_BY_COLOR, prepare_split);
}

static int split_shared(lua_State *L) {
  return derive(L, "split_shared", DERIVE_BY_NODE, make_handle);
}

const luaL_Reg communicator_methods[] = {
    {"dup", duplicate}, {"split", split}, {"split_shared", split_shared}, {NULL, NULL}};

/* private(comm): a duplicate that takes nothing of MPI's, for a method's own messages. */
static int private_duplicate(lua_State *L) {
  return derive(L, "private", DERIVE_LIGHT, make_handle);
}

/* check(comm, name): raises in that name unless the communicator can be used. */
static int check(lua_State *L) {
  handle_check(L, 1, luaL_checkstring(L, 2));
  return 0;
}

/* fields(comm): the table behind comm.rank and the like. */
static int fields(lua_State *L) {
  handle_check(L, 1, "fields");
  handle_push_fields(L, 1);
  return 1;
}

/* members(comm, name): the rank in the world of each of its ranks, as a rank list. */
static int members(lua_State *L) {
  const char *name = luaL_checkstring(L, 2);
  lua_newtable(L); /* first, since a finalizer that it runs may free the communicator */
  const Comm *comm = handle_check(L, 1, name);
  for (int rank = 0; rank < comm->size; rank++) {
    lua_pushinteger(L, comm_world_rank(comm, rank));
    lua_rawseti(L, -2, rank + 1);
  }
  return 1;
}

/* locally(comm, f, ...): a pcall inside which `comm` refuses collectives. One that only this rank
 * entered would leave it out of step with the others for good. */
static int locally(lua_State *L) {
  luaL_checkany(L, 2);
  Handle unused = {0};
  Handle *handle = handle_test(L, 1);
  if (!handle || handle->attach == runtime_self) handle = &unused;
  bool was_in_local_step = handle->is_in_local_step;
  handle->is_in_local_step = true;
  int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0);
  handle->is_in_local_step = was_in_local_step;
  luaL_checkstack(L, 1, NULL);
  lua_pushboolean(L, status == LUA_OK);
  lua_replace(L, 1);
  return lua_gettop(L);
}

const luaL_Reg communicator_internals[] = {{"locally", locally}, {"private", private_duplicate},
                                           {"check", check},     {"fields", fields},
                                           {"members", members}, {NULL, NULL}};
