#include "binding/call/site.h"

#include <stdio.h>
#include <string.h>

#include "binding/embedded.h"

static const char method_prefix[] = EMBEDDED_CHUNK_PREFIX ".methods.";

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool site_find(lua_State *L, const char *name, Site *site) {
  snprintf(site->name, sizeof site->name, "%s", name);
  snprintf(site->place, sizeof site->place, "?");
  bool is_in_method = false;
  lua_Debug frame;
  for (int level = 1; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    if (starts_with(frame.source, method_prefix)) {
      const char *method = frame.source + strlen(method_prefix);
      snprintf(site->name, sizeof site->name, "%.*s", (int)strcspn(method, "]"), method);
      is_in_method = true;
    } else if (frame.currentline > 0 && !starts_with(frame.source, EMBEDDED_CHUNK_PREFIX)) {
      snprintf(site->place, sizeof site->place, "%s:%d", frame.short_src, frame.currentline);
      break;
    }
  }
  return is_in_method;
}
