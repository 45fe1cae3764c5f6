/* glob() does the matching. It would read `**` as one star, so a pattern is cut there, and the rest
 * is tried in every folder below those that the start names. */
#include "text/paths.h"

#include <errno.h>
#include <glob.h>
#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

/* Alternatives in braces, or a second `**`, can match one path twice. */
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

static void append(lua_State *L, glob_t *matches, const char *pattern) {
  int flags = GLOB_NOSORT | GLOB_BRACE | GLOB_TILDE | GLOB_APPEND;
  int status = glob(pattern, flags, stop_at_folder, matches);
  if (status == GLOB_ABORTED) luaL_error(L, "glob: %s", folder_failure);
  if (status == GLOB_NOSPACE) luaL_error(L, "glob: not enough memory");
}

/* The first `**`, or NULL. Raises if one is not a whole level of the pattern. */
static const char *find_any_depth(lua_State *L, const char *pattern) {
  const char *first = NULL;
  int braces = 0;
  for (const char *at = pattern; *at; at += at[0] == '\\' && at[1] ? 2 : 1) {
    braces += (*at == '{') - (*at == '}' && braces > 0);
    if (at[0] != '*' || at[1] != '*') continue;
    luaL_argcheck(L, (at == pattern || at[-1] == '/') && (!at[2] || at[2] == '/') && braces == 0, 1,
                  "'**' must be a whole level outside braces, as in logs/**/*.gz");
    if (!first) first = at;
  }
  return first;
}

/* Pushes a pattern that matches `rest` within exactly this folder. */
static const char *push_within(lua_State *L, const char *folder, const char *rest) {
  luaL_Buffer pattern;
  luaL_buffinit(L, &pattern);
  for (; *folder; folder++) {
    if (strchr("*?[]{},~\\", *folder)) luaL_addchar(&pattern, '\\');
    luaL_addchar(&pattern, *folder);
  }
  luaL_addstring(&pattern, rest);
  luaL_pushresult(&pattern);
  return lua_tostring(L, -1);
}

static void expand(lua_State *L, glob_t *matches, const char *pattern);

/* `folder` is empty or ends in a slash. Links are not followed, since they may lead in a circle. */
static void expand_below(lua_State *L, glob_t *matches, const char *folder, const char *rest) {
  int top = lua_gettop(L);
  luaL_checkstack(L, LUA_MINSTACK, "folders");
  expand(L, matches, push_within(L, folder, rest));
  glob_t *entries = push_matches(L);
  append(L, entries, push_within(L, folder, "*/"));
  for (size_t i = 0; i < entries->gl_pathc; i++) {
    const char *entry = entries->gl_pathv[i];
    struct stat status;
    if (lstat(lua_pushlstring(L, entry, strlen(entry) - 1), &status) == 0 &&
        S_ISDIR(status.st_mode))
      expand_below(L, matches, entry, rest);
    lua_pop(L, 1);
  }
  lua_settop(L, top);
}

static void expand(lua_State *L, glob_t *matches, const char *pattern) {
  const char *stars = find_any_depth(L, pattern);
  if (!stars) {
    append(L, matches, pattern);
    return;
  }
  const char *rest = stars[2] ? stars + 2 + strspn(stars + 2, "/") : "*";
  int top = lua_gettop(L);
  glob_t *folders = push_matches(L);
  if (stars == pattern)
    expand_below(L, matches, "", rest);
  else
    append(L, folders, lua_pushlstring(L, pattern, (size_t)(stars - pattern)));
  for (size_t i = 0; i < folders->gl_pathc; i++) {
    const char *folder = folders->gl_pathv[i];
    /* A name without wildcards matches in spite of its slash, even if it is no folder. */
    if (folder[strlen(folder) - 1] == '/') expand_below(L, matches, folder, rest);
  }
  lua_settop(L, top);
}

int paths_glob(lua_State *L) {
  size_t length;
  const char *pattern = luaL_checklstring(L, 1, &length);
  luaL_argcheck(L, strlen(pattern) == length, 1, "the pattern holds a zero byte");
  glob_t *matches = push_matches(L);
  expand(L, matches, pattern);
  push_distinct(L, matches->gl_pathv, matches->gl_pathc);
  return 1;
}
