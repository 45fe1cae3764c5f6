/* Says what could not be written, and the path to it, such as config.handlers[2]. */
#include <lauxlib.h>
#include <stdlib.h>

#include "codec/encoder.h"
#include "codec/path.h"

enum { STEPS_AT_EACH_END = 8 };

static void push_step(lua_State *L, const EncoderFrame *frame, bool first) {
  switch (frame->writing) {
  case WRITING_LIST: lua_pushfstring(L, "[%I]", frame->index); break;
  case WRITING_KEY: lua_pushliteral(L, "<key>"); break;
  case WRITING_VALUE: path_push_key(L, frame->slot + 1, first); break;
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
