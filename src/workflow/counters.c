#include "workflow/counters.h"

#include <fcntl.h>
#include <lauxlib.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "workflow/object.h"

#define METATABLE "mpilua.Counters"

_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "only lock-free atomics work between processes");

enum { PATH_SIZE = 64 };

typedef struct {
  atomic_llong *values; /* `own`, or a shared mapping */
  size_t bytes;
  char created[PATH_SIZE]; /* the file to remove, if any */
  atomic_llong own[];
} Counters;

static atomic_llong *check_counter(lua_State *L) {
  Counters *counters = luaL_checkudata(L, 1, METATABLE);
  lua_Integer index = luaL_checkinteger(L, 2);
  luaL_argcheck(L, index >= 1 && (size_t)index <= counters->bytes / sizeof(atomic_llong), 2,
                "no such counter");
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
  if (counters->values != counters->own) munmap(counters->values, counters->bytes);
  counters->values = counters->own;
  return counters_withdraw(L);
}

/* Touching a page that its file cannot back is a crash, so the room is secured first. */
static bool has_room(int descriptor, size_t bytes, bool create) {
  if (create) return posix_fallocate(descriptor, 0, (off_t)bytes) == 0;
  struct stat file;
  return fstat(descriptor, &file) == 0 && file.st_size == (off_t)bytes;
}

static void *map_file(const char *path, size_t bytes, bool create) {
  int descriptor = open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT | O_EXCL : 0), 0600);
  if (descriptor < 0) return NULL;
  void *memory = MAP_FAILED;
  if (has_room(descriptor, bytes, create))
    memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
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
  void *memory = map_file(path, counters->bytes, create);
  if (memory) counters->values = memory;
  if (memory && create) memcpy(counters->created, path, length + 1);
  lua_pushboolean(L, memory != NULL);
  return 1;
}

/* counters:publish() -> the path by which others can share them; nil without shared memory */
static int counters_publish(lua_State *L) {
  unsigned long long number = 0;
  char path[PATH_SIZE];
  if (getentropy(&number, sizeof number) != 0) return 0;
  snprintf(path, sizeof path, "/dev/shm/mpilua-%016llx", number);
  lua_settop(L, 1);
  lua_pushstring(L, path);
  lua_pushboolean(L, true);
  counters_share(L);
  if (!lua_toboolean(L, -1)) return 0;
  lua_settop(L, 2);
  return 1;
}

/* counters(count) -> counters, all zero, and so far this process's alone */
static int counters_new(lua_State *L) {
  lua_Integer count = luaL_checkinteger(L, 1);
  luaL_argcheck(L, count >= 1 && count <= INT_MAX, 1, "not a number of counters");
  size_t bytes = (size_t)count * sizeof(atomic_llong);
  Counters *counters = lua_newuserdatauv(L, sizeof *counters + bytes, 0);
  for (int i = 0; i < count; i++) atomic_init(&counters->own[i], 0);
  counters->bytes = bytes;
  counters->values = counters->own;
  counters->created[0] = '\0';
  luaL_setmetatable(L, METATABLE);
  return 1;
}

static const luaL_Reg methods[] = {{"add", counters_add},           {"replace", counters_replace},
                                   {"share", counters_share},       {"publish", counters_publish},
                                   {"withdraw", counters_withdraw}, {NULL, NULL}};

void counters_open(lua_State *L) {
  object_define(L, METATABLE, methods, counters_close);
  lua_pushcfunction(L, counters_new);
  lua_setfield(L, -2, "counters");
}
