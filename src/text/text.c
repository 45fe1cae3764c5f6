#include "text/text.h"

void text_open(lua_State *L) {
  (void)L;
}
