#include "text/paths.h"

#include <errno.h>
#include <glob.h>
#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char matches_type[] = "mpilua.glob";

/* glob() gives its error callback no argument to report through. */
static _Thread_local char folder_failure[512];

/* A folder that is not there holds no matches; one that cannot be listed may hide some. */
static int stop_at_folder(const char *path, int error) {
  if (error == ENOENT || error == ENOTDIR) return 0;
  snprintf(folder_failure, sizeof folder_failure, "cannot list '%s': %s", path, strerror(error));
  return 1;
}

static int free_matches(lua_State *L) {
  globfree(lua_touserdata(L, 1));
  return 0;
}

static glob_t *push_matches(lua_State *L) {
  glob_t *matches = lua_newuserdatauv(L, sizeof *matches, 0);
  *matches = (glob_t){0};
  if (luaL_newmetatable(L, matches_type)) {
    lua_pushcfunction(L, free_matches);
    lua_setfield(L, -2, "__close");
  }
  lua_setmetatable(L, -2);
  lua_toclose(L, -1);
  return matches;
}

/* By bytes and not by locale, which may differ from node to node. */
static int compare_paths(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Alternatives in braces can match one path twice. */
static void push_distinct(lua_State *L, char **paths, size_t count) {
  if (count > 1) qsort((void *)paths, count, sizeof *paths, compare_paths);
  lua_newtable(L);
  lua_Integer length = 0;
  for (size_t i = 0; i < count; i++) {
    if (i > 0 && strcmp(paths[i - 1], paths[i]) == 0) continue;
    lua_pushstring(L, paths[i]);
    lua_rawseti(L, -2, ++length);
  }
}

int paths_glob(lua_State *L) {
  size_t length;
  const char *pattern = luaL_checklstring(L, 1, &length);
  luaL_argcheck(L, strlen(pattern) == length, 1, "the pattern holds a zero byte");
  /* glob() would read it as one star, and quietly miss the files further down. */
  luaL_argcheck(L, !strstr(pattern, "**"), 1, "'**' is not supported; write each level, as */*");
  glob_t *matches = push_matches(L);
  int status = glob(pattern, GLOB_NOSORT | GLOB_BRACE | GLOB_TILDE, stop_at_folder, matches);
  if (status == GLOB_ABORTED) return luaL_error(L, "glob: %s", folder_failure);
  if (status == GLOB_NOSPACE) return luaL_error(L, "glob: not enough memory");
  push_distinct(L, matches->gl_pathv, status == 0 ? matches->gl_pathc : 0);
  return 1;
}
