/* Preloaded into a job, this fails chosen allocations of mpilua and of Lua, and counts the blocks
 * that they hold. MPI's own allocations are left alone. It is also a Lua module, of one function:
 * `fail(n)` makes the n-th allocation from now fail (none for 0), and returns whether the one asked
 * for before was reached, and the number of blocks held. */
#include <errno.h>
#include <lauxlib.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own names. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

int luaopen_failing_allocator(lua_State *L);

#define CALLER ((uintptr_t)__builtin_return_address(0))

enum { MOST_RANGES = 8 };

static struct { uintptr_t start, end; } ranges[MOST_RANGES];
static int range_count;
static long countdown, held;
static bool reached;
static size_t refused_size;

static bool is_ours(uintptr_t caller) {
  for (int i = 0; i < range_count; i++)
    if (caller >= ranges[i].start && caller < ranges[i].end) return true;
  return false;
}

static bool refuses(uintptr_t caller, size_t size, bool is_new) {
  if (!is_ours(caller)) return false;
  /* Lua collects garbage and asks once more, which has to fail as well. */
  if (refused_size && size == refused_size) {
    refused_size = 0;
    return true;
  }
  refused_size = 0;
  if (countdown > 0 && --countdown == 0) {
    reached = true;
    refused_size = size;
    return true;
  }
  held += is_new;
  return false;
}

void *malloc(size_t size) {
  return refuses(CALLER, size, true) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
  return refuses(CALLER, count * size, true) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size) {
  return refuses(CALLER, size, !block) ? NULL : __libc_realloc(block, size);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
  *block = refuses(CALLER, size, true) ? NULL : __libc_memalign(alignment, size);
  return *block ? 0 : ENOMEM;
}

void free(void *block) {
  if (block && is_ours(CALLER)) held--;
  __libc_free(block);
}

/* Notes where the code of the executable, which has no name here, and of Lua's library lies. */
static int note_code(struct dl_phdr_info *object, size_t size, void *context) {
  (void)size, (void)context;
  if (*object->dlpi_name && !strstr(object->dlpi_name, "liblua")) return 0;
  for (int i = 0; i < object->dlpi_phnum && range_count < MOST_RANGES; i++) {
    if (object->dlpi_phdr[i].p_type != PT_LOAD || !(object->dlpi_phdr[i].p_flags & PF_X)) continue;
    uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
    ranges[range_count].start = start;
    ranges[range_count++].end = start + object->dlpi_phdr[i].p_memsz;
  }
  return 0;
}

static int fail(lua_State *L) {
  countdown = luaL_checkinteger(L, 1);
  refused_size = 0;
  lua_pushboolean(L, reached);
  lua_pushinteger(L, held);
  reached = false;
  return 2;
}

int luaopen_failing_allocator(lua_State *L) {
  dl_iterate_phdr(note_code, NULL);
  lua_pushcfunction(L, fail);
  return 1;
}
