#include "codec/codec.h"

void codec_open(lua_State *L) {
  (void)L;
}
