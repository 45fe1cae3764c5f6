/* Between Lua values and the payloads of a call, with the option `out`. For protected steps. */
#ifndef MPILUA_BINDING_CALL_VALUES_H
#define MPILUA_BINDING_CALL_VALUES_H

#include "binding/call/arguments.h"

/* Refills the payload, and pushes what keeps its pieces alive. */
void values_encode(lua_State *L, int index, Payload *payload, const Comm *comm);

/* The value at `index`, if there is one, as `out`. */
Array *values_out(lua_State *L, int index);
/* Lets a large array arrive straight in the one at `index`, which is optional. */
void values_prepare_landing(lua_State *L, int index, Payload *landing, const Comm *comm);

/* Puts in SLOT_RESULT the array in SLOT_OUT, which must have that layout, or else a new one. */
Array *values_make_result(lua_State *L, const Layout *layout);
/* Raises at a partial overlap. Either array may be NULL. True if they are the same memory. */
bool values_check_overlap(lua_State *L, const Array *out, const Array *input);

/* Pushes the value of the payload, or the array at `out_index` with the value in it. */
void values_decode(lua_State *L, Payload *payload, int out_index);
/* The same for the value on top of the stack, which it replaces. */
void values_store(lua_State *L, int out_index);

#endif
