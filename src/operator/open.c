/* Puts the layer's functions in the module, and its methods on arrays. */
#include "operator/along.h"
#include "operator/object.h"
#include "operator/operator.h"
#include "operator/put.h"

void operator_open(lua_State *L) {
  object_open(L);
  along_open(L);
  lua_getfield(L, -1, "internal");
  put_open(L);
  lua_pop(L, 1);
}
