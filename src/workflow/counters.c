#include "workflow/counters.h"

#include <fcntl.h>
#include <lauxlib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define METATABLE "mpilua.Counters"

_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "only lock-free atomics work between processes");

enum { COUNT = 8, BYTES = COUNT * sizeof(atomic_llong), PATH_SIZE = 64 };

typedef struct {
  atomic_llong *values; /* `own`, or a shared mapping */
  atomic_llong own[COUNT];
  char created[PATH_SIZE]; /* the file to remove, if any */
} Counters;

static atomic_llong *check_counter(lua_State *L) {
  Counters *counters = luaL_checkudata(L, 1, METATABLE);
  lua_Integer index = luaL_checkinteger(L, 2);
  luaL_argcheck(L, index >= 1 && index <= COUNT, 2, "no such counter");
  return &counters->values[index - 1];
}

/* counters:add(index, amount) -> the value before */
static int counters_add(lua_State *L) {
  atomic_llong *counter = check_counter(L);
  lua_pushinteger(L, atomic_fetch_add(counter, luaL_checkinteger(L, 3)));
  return 1;
}

/* counters:replace(index, expected, value) -> whether it held `expected` */
static int counters_replace(lua_State *L) {
  atomic_llong *counter = check_counter(L);
  long long expected = luaL_checkinteger(L, 3);
  lua_pushboolean(L, atomic_compare_exchange_strong(counter, &expected, luaL_checkinteger(L, 4)));
  return 1;
}

/* counters:withdraw(): nobody else can start sharing them, and a crash leaves no file behind */
static int counters_withdraw(lua_State *L) {
  Counters *counters = luaL_checkudata(L, 1, METATABLE);
  if (counters->created[0]) unlink(counters->created);
  counters->created[0] = '\0';
  return 0;
}

static int counters_close(lua_State *L) {
  Counters *counters = luaL_checkudata(L, 1, METATABLE);
  if (counters->values != counters->own) munmap(counters->values, BYTES);
  counters->values = counters->own;
  return counters_withdraw(L);
}

/* Touching a page that its file cannot back is a crash, so the room is secured first. */
static bool has_room(int descriptor, bool create) {
  if (create) return posix_fallocate(descriptor, 0, BYTES) == 0;
  struct stat file;
  return fstat(descriptor, &file) == 0 && file.st_size == BYTES;
}

static void *map_file(const char *path, bool create) {
  int descriptor = open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT | O_EXCL : 0), 0600);
  if (descriptor < 0) return NULL;
  void *memory = MAP_FAILED;
  if (has_room(descriptor, create))
    memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  close(descriptor);
  if (memory != MAP_FAILED) return memory;
  if (create) unlink(path);
  return NULL;
}

/* counters:share(path [, create]) -> whether they are now the counters in that file */
static int counters_share(lua_State *L) {
  Counters *counters = luaL_checkudata(L, 1, METATABLE);
  size_t length = 0;
  const char *path = luaL_checklstring(L, 2, &length);
  luaL_argcheck(L, counters->values == counters->own, 1, "already shared");
  luaL_argcheck(L, length < PATH_SIZE, 2, "too long");
  bool create = lua_toboolean(L, 3);
  void *memory = map_file(path, create);
  if (memory) counters->values = memory;
  if (memory && create) memcpy(counters->created, path, length + 1);
  lua_pushboolean(L, memory != NULL);
  return 1;
}

/* counters() -> counters, all zero, and so far this process's alone */
static int counters_new(lua_State *L) {
  Counters *counters = lua_newuserdatauv(L, sizeof *counters, 0);
  for (int i = 0; i < COUNT; i++) atomic_init(&counters->own[i], 0);
  counters->values = counters->own;
  counters->created[0] = '\0';
  luaL_setmetatable(L, METATABLE);
  return 1;
}

static const luaL_Reg methods[] = {{"add", counters_add},
                                   {"replace", counters_replace},
                                   {"share", counters_share},
                                   {"withdraw", counters_withdraw},
                                   {"__close", counters_close},
                                   {"__gc", counters_close},
                                   {NULL, NULL}};

void counters_open(lua_State *L) {
  luaL_newmetatable(L, METATABLE);
  luaL_setfuncs(L, methods, 0);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
  lua_pushcfunction(L, counters_new);
  lua_setfield(L, -2, "counters");
}
