/* The notes are a table in the registry, by name, with the latest also at LATEST. */
#include "array/advice.h"

#include <ctype.h>
#include <string.h>

#include "array/caller.h"
#include "array/options.h"

enum { LATEST = 1, IS_SHOWN_BY_CALLER = 2 };
enum { LONGEST_NAME = 32, SHORTEST_MISSPELLING = 3 };

typedef enum { FAR, ONE_LETTER_OFF, SAME_WORD } Likeness;

static const char notes_key;

const Vocabulary advice_for_arrays = {"arrays have", "a:", "a.",
                                      (const char *const[]){"dtype", "shape", "size", NULL},
                                      (const Habit[]){{"all", "a:reduce(mpi.LAND)"},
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
                                                      {"clone", "a:copy()"},
                                                      {NULL, NULL}}};

/* A name in lower case, without underscores or mpi4py's "Get_". */
typedef struct {
  char letters[LONGEST_NAME + 1];
} Word;

static Word word_of(const char *name) {
  Word word = {{0}};
  if (strncasecmp(name, "get", 3) == 0 && name[3]) name += 3;
  for (size_t length = 0; *name && length < LONGEST_NAME; name++)
    if (*name != '_') word.letters[length++] = (char)tolower((unsigned char)*name);
  return word;
}

/* One letter may be added, dropped, changed, or swapped with the next. */
static Likeness likeness(const Word *asked, const char *name) {
  Word known = word_of(name);
  const char *a = asked->letters;
  const char *b = known.letters;
  while (*a && *a == *b) a++, b++;
  if (*a == *b) return SAME_WORD;
  if (strlen(asked->letters) < SHORTEST_MISSPELLING) return FAR;
  if (!*a || !*b) return strlen(a) + strlen(b) == 1 ? ONE_LETTER_OFF : FAR;
  bool is_swapped = a[0] == b[1] && a[1] == b[0] && strcmp(a + 2, b + 2) == 0;
  bool is_near =
      is_swapped || strcmp(a + 1, b) == 0 || strcmp(a, b + 1) == 0 || strcmp(a + 1, b + 1) == 0;
  return is_near ? ONE_LETTER_OFF : FAR;
}

typedef struct {
  Word asked;
  Likeness likeness;
  const char *prefix, *text;
} Guess;

/* Of equals it keeps the last in the alphabet, so that the order of a table decides nothing. */
static void consider(Guess *guess, const char *name, const char *prefix, const char *text) {
  Likeness found = likeness(&guess->asked, name);
  if (found == FAR || found < guess->likeness) return;
  if (found == guess->likeness && strcmp(text, guess->text) < 0) return;
  *guess = (Guess){guess->asked, found, prefix, text};
}

static void push_notes(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &notes_key) == LUA_TTABLE) return;
  lua_pop(L, 1);
  lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &notes_key);
}

static void note(lua_State *L, const char *subject, const char *name, const Guess *guess) {
  int top = lua_gettop(L);
  const char *text = lua_pushfstring(L, "%s no '%s'; did you mean %s%s?", subject, name,
                                     guess->prefix, guess->text);
  push_notes(L);
  if (lua_rawgeti(L, top + 2, IS_SHOWN_BY_CALLER) == LUA_TNIL) options_warn(L, "%s", text);
  lua_pushfstring(L, "%s%s", caller_push_place(L), text);
  lua_pushvalue(L, -1);
  lua_rawseti(L, top + 2, LATEST);
  lua_setfield(L, top + 2, name);
  lua_settop(L, top);
}

void advice_on_missing_name(lua_State *L, const Vocabulary *vocabulary, int methods, int count,
                            const char *name) {
  Guess guess = {.asked = word_of(name), .text = ""};
  for (const char *const *field = vocabulary->fields; field && *field; field++) {
    if (strcmp(name, *field) == 0) return; /* one that only some have */
    consider(&guess, *field, vocabulary->field_prefix, *field);
  }
  for (const Habit *habit = vocabulary->habits; habit && habit->name; habit++)
    if (likeness(&guess.asked, habit->name) == SAME_WORD)
      consider(&guess, habit->name, "", habit->instead);
  for (int table = methods; table < methods + count; table++)
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1))
      if (lua_type(L, -2) == LUA_TSTRING)
        consider(&guess, lua_tostring(L, -2), vocabulary->call_prefix, lua_tostring(L, -2));
  if (guess.likeness != FAR) note(L, vocabulary->subject, name, &guess);
}

static int index_missing(lua_State *L) {
  if (lua_istable(L, 1) && lua_type(L, 2) == LUA_TSTRING)
    advice_on_missing_name(L, lua_touserdata(L, lua_upvalueindex(1)), 1, 1, lua_tostring(L, 2));
  return 0;
}

void advice_watch(lua_State *L, const Vocabulary *vocabulary) {
  lua_createtable(L, 0, 1);
  lua_pushlightuserdata(L, (void *)vocabulary);
  lua_pushcclosure(L, index_missing, 1);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
}

const char *advice_push_note(lua_State *L, const char *message) {
  const char *nil = strstr(message, "nil");
  const char *quote = nil ? strchr(nil, '\'') : NULL;
  push_notes(L);
  lua_pushlstring(L, quote ? quote + 1 : "", quote ? strcspn(quote + 1, "'") : 0);
  if (lua_rawget(L, -2) == LUA_TNIL && nil) {
    lua_pop(L, 1);
    lua_rawgeti(L, -1, LATEST);
  }
  lua_remove(L, -2);
  return lua_tostring(L, -1);
}

void advice_restart(lua_State *L) {
  lua_createtable(L, IS_SHOWN_BY_CALLER, 0);
  lua_pushboolean(L, true);
  lua_rawseti(L, -2, IS_SHOWN_BY_CALLER);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &notes_key);
}
