/* Says what could not be written, and the path to it, such as config.handlers[2]. */
#include <lauxlib.h>
#include <stdlib.h>

#include "codec/codec.h"
#include "codec/encoder.h"

enum { STEPS_AT_EACH_END = 8, LONGEST_KEY = 60 };

static bool is_identifier(const char *text, size_t length) {
  static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  return length > 0 && length <= LONGEST_KEY && (*text < '0' || *text > '9') &&
         strspn(text, letters) == length;
}

static void push_quoted_key(lua_State *L, const char *text, size_t length) {
  luaL_Buffer quoted;
  luaL_buffinit(L, &quoted);
  luaL_addstring(&quoted, "[\"");
  for (size_t i = 0; i < length && i < LONGEST_KEY; i++) {
    unsigned char byte = (unsigned char)text[i];
    if (byte < ' ' || byte == 0x7F) {
      lua_pushfstring(L, "\\%d%d%d", byte / 100, byte / 10 % 10, byte % 10);
      luaL_addvalue(&quoted);
      continue;
    }
    if (byte == '"' || byte == '\\') luaL_addchar(&quoted, '\\');
    luaL_addchar(&quoted, text[i]);
  }
  luaL_addstring(&quoted, length > LONGEST_KEY ? "...\"]" : "\"]");
  luaL_pushresult(&quoted);
}

static void push_string_key(lua_State *L, int key, bool first) {
  size_t length = 0;
  const char *text = lua_tolstring(L, key, &length);
  if (is_identifier(text, length))
    lua_pushfstring(L, first ? "%s" : ".%s", text);
  else
    push_quoted_key(L, text, length);
}

void codec_push_path_key(lua_State *L, int key, bool first) {
  if (lua_type(L, key) == LUA_TSTRING)
    push_string_key(L, key, first);
  else if (lua_isinteger(L, key))
    lua_pushfstring(L, "[%I]", lua_tointeger(L, key));
  else if (lua_type(L, key) == LUA_TNUMBER)
    lua_pushfstring(L, "[%f]", lua_tonumber(L, key));
  else if (lua_isboolean(L, key))
    lua_pushstring(L, lua_toboolean(L, key) ? "[true]" : "[false]");
  else
    lua_pushfstring(L, "[<%s>]", luaL_typename(L, key));
}

static void push_step(lua_State *L, const EncoderFrame *frame, bool first) {
  switch (frame->writing) {
  case WRITING_LIST: lua_pushfstring(L, "[%I]", frame->index); break;
  case WRITING_KEY: lua_pushliteral(L, "<key>"); break;
  case WRITING_VALUE: codec_push_path_key(L, frame->slot + 1, first); break;
  case WRITING_METATABLE: lua_pushliteral(L, "<metatable>"); break;
  case WRITING_STAND_IN: lua_pushliteral(L, "<encoded>"); break;
  case WRITING_UPVALUES:
    lua_pushfstring(L, "<upvalue %s>", lua_getupvalue(L, frame->slot, (int)frame->index));
    lua_remove(L, -2);
  }
}

static _Noreturn void raise_top(lua_State *L) {
  lua_error(L);
  abort(); /* not reached, but lua_error is not declared so */
}

void encoder_fail(Encoder *encoder, const char *what, const char *why) {
  lua_State *L = encoder->L;
  lua_pushfstring(L, encoder->depth > 0 ? "%s at " : "%s", what);
  for (int level = 0; level < encoder->depth; level++) {
    if (level == STEPS_AT_EACH_END && encoder->depth > 2 * STEPS_AT_EACH_END + 1) {
      lua_pushfstring(L, "<%d more levels>", encoder->depth - 2 * STEPS_AT_EACH_END);
      level = encoder->depth - STEPS_AT_EACH_END - 1;
    } else {
      push_step(L, &encoder->frames[level], level == 0);
    }
    lua_concat(L, 2);
  }
  if (why) lua_pushfstring(L, "%s: %s", lua_tostring(L, -1), why);
  raise_top(L);
}

void encoder_fail_for_type(Encoder *encoder) {
  lua_State *L = encoder->L;
  if (lua_isthread(L, -1)) encoder_fail(encoder, "cannot serialize a coroutine", NULL);
  if (lua_isfunction(L, -1))
    encoder_fail(encoder, "cannot serialize a C function",
                 "it is neither registered nor a field of a loaded module");
  const char *what = "cannot serialize a userdata";
  if (luaL_testudata(L, -1, LUA_FILEHANDLE))
    what = "cannot serialize a file";
  else if (luaL_getmetafield(L, -1, "__name") == LUA_TSTRING)
    what = lua_pushfstring(L, "%s (%s)", what, lua_tostring(L, -1));
  encoder_fail(encoder, what, "it has no registered hooks and is no field of a loaded module");
}

/* Lua knows its own words for this, and raises them as a memory error. */
void encoder_fail_for_memory(Encoder *encoder) {
  lua_pushliteral(encoder->L, "not enough memory");
  raise_top(encoder->L);
}
