/* Runs a small pure Lua function over elements without calling it, by translating its bytecode into
 * vector steps. Upvalues and globals count with the values they have at each call here. */
#ifndef MPILUA_VECTOR_VECTOR_H
#define MPILUA_VECTOR_VECTOR_H

#include <lua.h>

#include "vector/signature.h"

/* out[i] = f(inputs[0][i], ...) for the value f at `function`, which may be of any type. Returns
 * how many leading elements it did, and leaves the others untouched: the caller goes on from there
 * by calling f. So it stops short of an element for which f raises or gives what does not fit, and
 * returns 0 for what it cannot translate. `out` may be exactly one of the inputs. Raises only if
 * memory runs out. */
size_t vector_apply(lua_State *L, int function, const VectorSignature *signature, void *out,
                    const void *const inputs[], size_t count);

/* The same for inputs that are contiguous only in runs. */
size_t vector_apply_to_runs(lua_State *L, int function, const VectorSignature *signature, void *out,
                            size_t count, VectorReader read, void *context);

/* Pushes true, or false and the reason why the function is not translated. Returns 1 or 2. */
int vector_push_verdict(lua_State *L, int function, const VectorSignature *signature);

#endif
