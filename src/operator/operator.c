#include "operator/operator.h"

void operator_open(lua_State *L) {
  (void)L;
}
