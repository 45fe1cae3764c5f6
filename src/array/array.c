#include "array/array.h"

void array_open(lua_State *L) {
  (void)L;
}
