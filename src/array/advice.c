/* What to tell a user who asks an array for a name that it does not have. The answer must be nil,
 * so the way forward goes out as a warning, just before Lua's own error about calling nil. */
#include <ctype.h>
#include <string.h>

#include "array/internal.h"
#include "array/options.h"

static const struct {
  const char *name, *instead;
} habits[] = {{"all", "a:reduce(mpi.LAND)"},
              {"any", "a:reduce(mpi.LOR)"},
              {"prod", "a:reduce(mpi.PROD)"},
              {"cumsum", "a:scan(mpi.SUM)"},
              {"mean", "a:sum() / a.size"},
              {"abs", "a:map(math.abs)"},
              {"flatten", "a:reshape(a.size)"},
              {"ravel", "a:reshape(a.size)"},
              {"T", "a:transpose()"},
              {"ndim", "#a.shape"},
              {"len", "#a"},
              {"length", "#a"},
              {"item", "a:get(i, j, ...)"},
              {"tolist", "a:totable()"},
              {"sort", "a:sorted()"},
              {"clone", "a:copy()"}};

static const char *const fields[] = {"dtype", "shape", "size", NULL};

/* Whether, case aside, they differ by at most one letter added, dropped, changed or swapped. */
static bool is_near(const char *a, const char *b) {
  while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b)) a++, b++;
  if (!*a || !*b) return strlen(a) + strlen(b) <= 1;
  bool swapped = a[0] == b[1] && a[1] == b[0] && strcasecmp(a + 2, b + 2) == 0;
  return swapped || strcasecmp(a + 1, b) == 0 || strcasecmp(a, b + 1) == 0 ||
         strcasecmp(a + 1, b + 1) == 0;
}

/* May push values. */
static const char *find_instead(lua_State *L, int methods, const char *name) {
  for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
    if (strcmp(name, habits[i].name) == 0) return habits[i].instead;
  for (const char *const *field = fields; *field; field++)
    if (is_near(name, *field)) return lua_pushfstring(L, "a.%s", *field);
  for (lua_pushnil(L); lua_next(L, methods); lua_pop(L, 1))
    if (is_near(name, lua_tostring(L, -2))) return lua_pushfstring(L, "a:%s", lua_tostring(L, -2));
  return NULL;
}

void advice_on_missing_name(lua_State *L, int methods, const char *name) {
  int top = lua_gettop(L);
  const char *instead = find_instead(L, methods, name);
  if (instead) options_warn(L, "arrays have no '%s'; did you mean %s?", name, instead);
  lua_settop(L, top);
}
