#include "workflow/task_name.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "array/array.h"

enum { MOST_LEVELS = 2, MOST_ENTRIES = 8, LONGEST_STRING = 64 };

typedef struct {
  char *next;
  const char *end;
} Text;

static void add_bytes(Text *text, const char *bytes, size_t size) {
  for (size_t i = 0; i < size && text->next < text->end; i++)
    *text->next++ = (char)((unsigned char)bytes[i] < ' ' ? '?' : bytes[i]);
}

static void add(Text *text, const char *words) {
  add_bytes(text, words, strlen(words));
}

/* printf would double the cost of a trivial task. */
static void add_integer(Text *text, lua_Integer number) {
  char digits[24];
  char *first = digits + sizeof digits;
  lua_Unsigned rest = number < 0 ? -(lua_Unsigned)number : (lua_Unsigned)number;
  do *--first = (char)('0' + rest % 10);
  while ((rest /= 10) > 0);
  if (number < 0) *--first = '-';
  add_bytes(text, first, (size_t)(digits + sizeof digits - first));
}

static void add_number(Text *text, lua_State *L) {
  char digits[32];
  if (lua_isinteger(L, -1))
    add_integer(text, lua_tointeger(L, -1));
  else
    add_bytes(text, digits, (size_t)snprintf(digits, sizeof digits, "%g", lua_tonumber(L, -1)));
}

/* Both ends of a long one, since paths differ at the end. */
static void add_string(Text *text, lua_State *L) {
  size_t size = 0;
  const char *bytes = lua_tolstring(L, -1, &size);
  add(text, "\"");
  add_bytes(text, bytes, size > LONGEST_STRING ? LONGEST_STRING / 2 : size);
  if (size > LONGEST_STRING) {
    add(text, "...");
    add_bytes(text, bytes + size - LONGEST_STRING / 2, LONGEST_STRING / 2);
  }
  add(text, "\"");
}

static void add_function(Text *text, lua_State *L) {
  lua_Debug info;
  lua_pushvalue(L, -1);
  lua_getinfo(L, ">S", &info);
  add(text, "function");
  if (info.linedefined < 0) return;
  add(text, " at ");
  add(text, info.short_src);
  add(text, ":");
  add_integer(text, info.linedefined);
}

static void add_value(Text *text, lua_State *L, int level);

/* The list, then the fields with names. */
static void add_entries(Text *text, lua_State *L, int level) {
  int top = lua_gettop(L);
  int count = 0;
  for (; count < MOST_ENTRIES && lua_rawgeti(L, top, count + 1) != LUA_TNIL; lua_pop(L, 1)) {
    if (count++ > 0) add(text, ", ");
    add_value(text, L, level);
  }
  lua_settop(L, top);
  lua_pushnil(L);
  for (int tried = 0; count < MOST_ENTRIES && tried < 2 * MOST_ENTRIES && lua_next(L, top);
       tried++, lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TSTRING) continue;
    if (count++ > 0) add(text, ", ");
    add(text, lua_tostring(L, -2));
    add(text, " = ");
    add_value(text, L, level);
  }
  if (count == MOST_ENTRIES) add(text, ", ...");
  lua_settop(L, top);
}

static void add_table(Text *text, lua_State *L, int level) {
  if (level > 0) add(text, "{");
  if (level < MOST_LEVELS)
    add_entries(text, L, level + 1);
  else
    add(text, "...");
  if (level > 0) add(text, "}");
}

/* The value on top of the stack, here and above. */
static void add_value(Text *text, lua_State *L, int level) {
  if (text->next == text->end) return;
  switch (lua_type(L, -1)) {
  case LUA_TNUMBER: add_number(text, L); break;
  case LUA_TSTRING: add_string(text, L); break;
  case LUA_TBOOLEAN: add(text, lua_toboolean(L, -1) ? "true" : "false"); break;
  case LUA_TFUNCTION: add_function(text, L); break;
  case LUA_TTABLE: add_table(text, L, level); break;
  default: add(text, array_test(L, -1) ? "array" : luaL_typename(L, -1));
  }
}

void task_name_write(lua_State *L, const char *noun, lua_Integer number, int subject, char *name,
                     size_t size) {
  static const char cut[] = "...)";
  Text text = {name, name + size - sizeof cut};
  luaL_checkstack(L, 2 * MOST_LEVELS + 4, NULL);
  add(&text, noun);
  add(&text, " ");
  add_integer(&text, number);
  add(&text, " (");
  lua_pushvalue(L, subject);
  add_value(&text, L, 0);
  lua_pop(L, 1);
  const char *ending = text.next == text.end ? cut : ")";
  memcpy(text.next, ending, strlen(ending) + 1);
}
