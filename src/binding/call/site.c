#include "binding/call/site.h"

#include <stdio.h>
#include <string.h>

#include "array/caller.h"

bool site_find(lua_State *L, const char *name, Site *site) {
  lua_Debug frame;
  const char *method = NULL;
  if (caller_find(L, 1, &frame, &method))
    snprintf(site->place, sizeof site->place, "%s:%d", frame.short_src, frame.currentline);
  else
    snprintf(site->place, sizeof site->place, "?");
  int length = (int)(method ? strcspn(method, "]") : strlen(name));
  snprintf(site->name, sizeof site->name, "%.*s", length, method ? method : name);
  return method != NULL;
}
