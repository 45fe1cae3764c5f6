/* The local steps of comm:shared. The memory is a file without a name, which the other processes of
 * the host open through /proc. The kernel frees it with the last mapping, however they end. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "array/internal.h"

typedef struct {
  bool is_open;
  int file;
} Memory;

static int close_memory(lua_State *L) {
  Memory *memory = lua_touserdata(L, 1);
  if (memory->is_open) close(memory->file);
  memory->is_open = false;
  return 0;
}

static Memory *push_memory(lua_State *L) {
  return file_new_resource(L, sizeof(Memory), "mpilua.SharedMemory", close_memory);
}

/* The dtype is the argument `first`, and the shape follows it. */
static Layout check_layout(lua_State *L, int first) {
  Layout layout = {.dtype = array_check_dtype(L, first)};
  array_check_shape(L, first + 1, &layout);
  return layout;
}

/* shared_layout(dtype, d1, ...) -> the layout as text */
static int shared_layout(lua_State *L) {
  Layout layout = check_layout(L, 1);
  array_describe(L, &layout);
  return 1;
}

/* The kernel would grant any size, and kill some process once the pages are touched. It answers a
 * size above the limit on files with a signal. */
static const char *check_size(size_t bytes) {
  struct sysinfo host;
  if (sysinfo(&host) == 0 && bytes / host.mem_unit > host.totalram + host.totalswap)
    return "not enough memory on the host";
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
    return "it is above the limit on the size of files (ulimit -f)";
  return NULL;
}

/* shared_create(dtype, d1, ...) -> a value to be closed, and the path and inode that it has until
 * then */
static int shared_create(lua_State *L) {
  Layout layout = check_layout(L, 1);
  size_t bytes = array_checked_bytes(L, &layout);
  const char *cause = check_size(bytes);
  Memory *memory = push_memory(L);
  struct stat status = {0};
  if (!cause) {
    memory->file = memfd_create("mpilua-shared", MFD_CLOEXEC);
    memory->is_open = memory->file >= 0;
    if (!memory->is_open || ftruncate(memory->file, (off_t)bytes) != 0 ||
        fstat(memory->file, &status) != 0)
      cause = strerror(errno);
  }
  if (cause)
    return luaL_error(L, "cannot make a shared array %s: %s", array_describe(L, &layout), cause);
  lua_pushfstring(L, "/proc/%d/fd/%d", (int)getpid(), memory->file);
  lua_pushinteger(L, (lua_Integer)status.st_ino);
  return 3;
}

/* In another process namespace, the path could name any file of some other process. */
static const char *open_memory(Memory *memory, const char *path, ino_t inode, size_t bytes) {
  struct stat status;
  if (stat(path, &status) != 0) return strerror(errno);
  if (status.st_ino != inode || status.st_nlink != 0 || (size_t)status.st_size != bytes)
    return "it is another file";
  memory->file = open(path, O_RDWR | O_CLOEXEC);
  memory->is_open = memory->file >= 0;
  return memory->is_open ? NULL : strerror(errno);
}

/* shared_attach(path, inode, dtype, d1, ...) -> array */
static int shared_attach(lua_State *L) {
  const char *path = file_check_path(L, 1);
  ino_t inode = (ino_t)luaL_checkinteger(L, 2);
  Layout layout = check_layout(L, 3);
  Memory *memory = push_memory(L);
  lua_toclose(L, -1);
  const char *cause = open_memory(memory, path, inode, array_checked_bytes(L, &layout));
  if (cause)
    return luaL_error(L,
                      "cannot open %s: %s; the ranks of a host must see each other's processes, "
                      "which separate containers do not",
                      path, cause);
  array_map_file(L, &layout, memory->file);
  return 1;
}

const luaL_Reg shared_internals[] = {{"shared_layout", shared_layout},
                                     {"shared_create", shared_create},
                                     {"shared_attach", shared_attach},
                                     {NULL, NULL}};
