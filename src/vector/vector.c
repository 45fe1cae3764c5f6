/* A function is translated anew at each call. That costs what calling it for a dozen or two
 * elements does, and leaves no cache that a changed upvalue or a replaced global could outdate. */
#include "vector/vector.h"

#include "vector/program.h"

enum { FEWEST_ELEMENTS = 16 };

size_t vector_apply(lua_State *L, int function, VectorSignature signature, void *out,
                    const void *const inputs[], size_t count) {
  Translation translation;
  if (count < FEWEST_ELEMENTS || !translate(L, function, signature, &translation)) return 0;
  return program_run(&translation, signature, out, inputs, count);
}

int vector_push_verdict(lua_State *L, int function, VectorSignature signature) {
  Translation translation;
  bool translated = translate(L, function, signature, &translation);
  lua_pushboolean(L, translated);
  if (translated) return 1;
  lua_pushstring(L, translation.reason);
  return 2;
}
