#include "array/caller.h"

#include <string.h>

/* binding/embedded.c gives each of mpilua's own modules the chunk name "=[NAME]". */
#define OWN_PREFIX "=[mpilua"
#define METHOD_PREFIX OWN_PREFIX ".methods."

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool caller_is_user(lua_State *L, lua_Debug *frame) {
  lua_getinfo(L, "Sl", frame);
  return frame->currentline > 0 && !starts_with(frame->source, OWN_PREFIX);
}

bool caller_find(lua_State *L, int level, lua_Debug *frame, const char **method) {
  for (; lua_getstack(L, level, frame); level++) {
    if (caller_is_user(L, frame)) return true;
    if (method && starts_with(frame->source, METHOD_PREFIX))
      *method = frame->source + strlen(METHOD_PREFIX);
  }
  return false;
}

const char *caller_push_place(lua_State *L) {
  lua_Debug frame;
  if (!caller_find(L, 0, &frame, NULL)) return lua_pushliteral(L, "");
  return lua_pushfstring(L, "%s:%d: ", frame.short_src, frame.currentline);
}
