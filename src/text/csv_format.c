#include "text/csv_format.h"

#include <lauxlib.h>
#include <string.h>

#include "text/numeral.h"

enum { ROW = 1, NAMES, SEPARATOR, VERBATIM, FIELD };

static bool is_one_of(char byte, const char *bytes) {
  return byte && strchr(bytes, byte);
}

/* Lua's strings end in a zero byte. A signed numeral starts like a formula, but is none. */
static bool is_formula(const char *text, size_t size) {
  if (is_one_of(*text, "\t\r")) return true;
  if (!is_one_of(text[strspn(text, " \t\r\n")], "=+-@")) return false;
  if (!is_one_of(*text, "+-")) return true;
  const char *at = text + 1 + strspn(text + 1, "0123456789.,");
  if (at > text + 1 && is_one_of(*at, "eE")) {
    const char *exponent = at + 1 + is_one_of(at[1], "+-");
    size_t digits = strspn(exponent, "0123456789");
    if (digits > 0) at = exponent + digits;
  }
  return at != text + size;
}

/* Any of the usual separators gets quotes, so that a reader can tell which is the file's. So does
 * text with a zero byte, where strcspn stops. */
static bool needs_quotes(const char *text, size_t size, char separator) {
  const char special[] = {separator, ',', ';', '\t', '|', '"', '\r', '\n', '\0'};
  return size > 0 && (strcspn(text, special) < size || text[0] == ' ' || text[size - 1] == ' ');
}

static void add_text(luaL_Buffer *line, const char *text, size_t size, char separator,
                     bool has_apostrophe) {
  bool is_quoted = needs_quotes(text, size, separator) || (has_apostrophe && separator == '\'');
  if (is_quoted) luaL_addchar(line, '"');
  if (has_apostrophe) luaL_addchar(line, '\'');
  for (const char *end = text + size; text < end;) {
    const char *quote = is_quoted ? memchr(text, '"', (size_t)(end - text)) : NULL;
    const char *stop = quote ? quote + 1 : end;
    luaL_addlstring(line, text, (size_t)(stop - text));
    if (quote) luaL_addchar(line, '"');
    text = stop;
  }
  if (is_quoted) luaL_addchar(line, '"');
}

static bool add_field(lua_State *L, luaL_Buffer *line, char separator) {
  char numeral[NUMERAL_ROOM];
  const char *text = numeral;
  size_t size;
  int type = lua_type(L, FIELD);
  if (type == LUA_TNIL) return true;
  if (type == LUA_TBOOLEAN)
    size = strlen(text = lua_toboolean(L, FIELD) ? "true" : "false");
  else if (lua_isinteger(L, FIELD))
    size = numeral_of_integer(lua_tointeger(L, FIELD), numeral);
  else if (type == LUA_TNUMBER)
    size = numeral_of_float(lua_tonumber(L, FIELD), separator == ';', numeral);
  else if (!(text = lua_tolstring(L, FIELD, &size)))
    return false;
  add_text(line, text, size, separator,
           type == LUA_TSTRING && !lua_toboolean(L, VERBATIM) && is_formula(text, size));
  return true;
}

int csv_format_row(lua_State *L) {
  char separator = *luaL_checkstring(L, SEPARATOR);
  lua_Integer count = luaL_len(L, NAMES);
  lua_settop(L, FIELD);
  luaL_Buffer line;
  luaL_buffinit(L, &line);
  for (lua_Integer i = 1; i <= count; i++) {
    if (i > 1) luaL_addchar(&line, separator);
    lua_geti(L, NAMES, i);
    lua_gettable(L, ROW);
    lua_replace(L, FIELD);
    if (add_field(L, &line, separator)) continue;
    lua_pushnil(L);
    lua_geti(L, NAMES, i);
    return 2;
  }
  luaL_pushresult(&line);
  return 1;
}
