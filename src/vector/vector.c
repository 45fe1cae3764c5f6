/* A function is translated anew at each call. That costs what calling it for a dozen or two
 * elements does, and leaves no cache that a changed upvalue or a replaced global could outdate. */
#include "vector/vector.h"

#include "vector/program.h"

enum { FEWEST_ELEMENTS = 16 };

size_t vector_apply_to_runs(lua_State *L, int function, const VectorSignature *signature, void *out,
                            size_t count, VectorReader read, void *context) {
  Translation translation;
  if (count < FEWEST_ELEMENTS || !translate(L, function, signature, &translation)) return 0;
  return program_run(&translation, signature, out, count, read, context);
}

typedef struct {
  const void *const *inputs;
  int arity;
  size_t count;
} WholeRun;

static size_t read_whole(void *context, size_t first, const void *inputs[]) {
  const WholeRun *run = context;
  for (int i = 0; i < run->arity; i++) inputs[i] = run->inputs[i];
  return run->count - first;
}

size_t vector_apply(lua_State *L, int function, const VectorSignature *signature, void *out,
                    const void *const inputs[], size_t count) {
  return vector_apply_to_runs(L, function, signature, out, count, read_whole,
                              &(WholeRun){inputs, signature->arity, count});
}

int vector_push_verdict(lua_State *L, int function, const VectorSignature *signature) {
  Translation translation;
  bool translated = translate(L, function, signature, &translation);
  lua_pushboolean(L, translated);
  if (translated) return 1;
  lua_pushstring(L, translation.reason);
  return 2;
}
