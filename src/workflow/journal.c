#include "workflow/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "workflow/object.h"

#define METATABLE "mpilua.Journal"

typedef struct {
  int descriptor; /* -1 unless open */
} Journal;

static int check_descriptor(lua_State *L) {
  Journal *journal = luaL_checkudata(L, 1, METATABLE);
  luaL_argcheck(L, journal->descriptor >= 0, 1, "not open");
  return journal->descriptor;
}

/* The methods below return nil and the system's message if they fail. */
static int push_result(lua_State *L, bool succeeded) {
  return luaL_fileresult(L, succeeded, NULL);
}

/* journal:size() -> bytes */
static int journal_size(lua_State *L) {
  struct stat file;
  if (fstat(check_descriptor(L), &file) != 0) return push_result(L, false);
  lua_pushinteger(L, file.st_size);
  return 1;
}

/* journal:read(count [, offset]) -> that many bytes, or fewer at the end of the file */
static int journal_read(lua_State *L) {
  int descriptor = check_descriptor(L);
  size_t wanted = (size_t)luaL_checkinteger(L, 2);
  off_t offset = luaL_optinteger(L, 3, 0);
  luaL_Buffer buffer;
  char *bytes = luaL_buffinitsize(L, &buffer, wanted);
  size_t size = 0;
  while (size < wanted) {
    ssize_t count = pread(descriptor, bytes + size, wanted - size, offset + (off_t)size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return push_result(L, false);
    if (count > 0) size += (size_t)count;
  }
  luaL_pushresultsize(&buffer, size);
  return 1;
}

/* journal:append(bytes) -> true. A host's kernel does not interleave appending writes. */
static int journal_append(lua_State *L) {
  int descriptor = check_descriptor(L);
  size_t size = 0;
  const char *bytes = luaL_checklstring(L, 2, &size);
  for (size_t written = 0; written < size;) {
    ssize_t count = write(descriptor, bytes + written, size - written);
    if (count < 0 && errno != EINTR) return push_result(L, false);
    if (count > 0) written += (size_t)count;
  }
  return push_result(L, true);
}

/* journal:truncate(size) -> true */
static int journal_truncate(lua_State *L) {
  int descriptor = check_descriptor(L);
  return push_result(L, ftruncate(descriptor, luaL_checkinteger(L, 2)) == 0);
}

/* journal:sync() -> true */
static int journal_sync(lua_State *L) {
  return push_result(L, fdatasync(check_descriptor(L)) == 0);
}

/* journal:lock("shared" | "exclusive") -> false if someone else's lock is in the way. The lock
 * belongs to this journal and not to the process, so it outlasts a task that opens and closes the
 * same file. A file system that has no locks grants every one. */
static int journal_lock(lua_State *L) {
  static const char *const kinds[] = {"shared", "exclusive", NULL};
  int descriptor = check_descriptor(L);
  bool exclusive = luaL_checkoption(L, 2, NULL, kinds) == 1;
  struct flock lock = {.l_type = exclusive ? F_WRLCK : F_RDLCK, .l_whence = SEEK_SET};
  bool granted = fcntl(descriptor, F_OFD_SETLK, &lock) == 0;
  lua_pushboolean(L, granted || (errno != EAGAIN && errno != EACCES));
  return 1;
}

static int journal_close(lua_State *L) {
  Journal *journal = luaL_checkudata(L, 1, METATABLE);
  if (journal->descriptor >= 0) close(journal->descriptor);
  journal->descriptor = -1;
  return 0;
}

static Journal *check_closed(lua_State *L) {
  Journal *journal = luaL_checkudata(L, 1, METATABLE);
  luaL_argcheck(L, journal->descriptor < 0, 1, "already open");
  return journal;
}

/* journal:open(path, "read" | "append" | "create") -> true */
static int journal_open_file(lua_State *L) {
  static const char *const modes[] = {"read", "append", "create", NULL};
  static const int flags_of[] = {O_RDONLY, O_RDWR | O_APPEND, O_RDWR | O_APPEND | O_CREAT};
  Journal *journal = check_closed(L);
  const char *path = luaL_checkstring(L, 2);
  int flags = flags_of[luaL_checkoption(L, 3, NULL, modes)] | O_CLOEXEC;
  struct stat file;
  if (stat(path, &file) == 0 && !S_ISREG(file.st_mode)) {
    lua_pushnil(L);
    lua_pushstring(L, S_ISDIR(file.st_mode) ? strerror(EISDIR) : "Not a regular file");
    return 2;
  }
  journal->descriptor = open(path, flags, 0666);
  return push_result(L, journal->descriptor >= 0);
}

/* journal:open_in_memory() -> a path by which other processes of this user and host can open it.
 * The file has no name to leave behind, and does not use up the room in /dev/shm. */
static int journal_open_in_memory(lua_State *L) {
  Journal *journal = check_closed(L);
  journal->descriptor = memfd_create("mpilua", MFD_CLOEXEC);
  if (journal->descriptor < 0) return push_result(L, false);
  lua_pushfstring(L, "/proc/%d/fd/%d", (int)getpid(), journal->descriptor);
  return 1;
}

/* journal() -> journal, not yet open */
static int journal_new(lua_State *L) {
  Journal *journal = lua_newuserdatauv(L, sizeof *journal, 0);
  journal->descriptor = -1;
  luaL_setmetatable(L, METATABLE);
  return 1;
}

static const luaL_Reg methods[] = {{"size", journal_size},
                                   {"read", journal_read},
                                   {"append", journal_append},
                                   {"truncate", journal_truncate},
                                   {"sync", journal_sync},
                                   {"lock", journal_lock},
                                   {"open", journal_open_file},
                                   {"open_in_memory", journal_open_in_memory},
                                   {NULL, NULL}};

void journal_open(lua_State *L) {
  object_define(L, METATABLE, methods, journal_close);
  lua_pushcfunction(L, journal_new);
  lua_setfield(L, -2, "journal");
}
