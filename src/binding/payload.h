/* Between Lua values and the parcels of a call, with the option `out`. For protected steps. */
#ifndef MPILUA_BINDING_PAYLOAD_H
#define MPILUA_BINDING_PAYLOAD_H

#include "binding/arguments.h"

/* Refills the parcel, and pushes what keeps its pieces alive. */
void payload_encode(lua_State *L, int index, Parcel *parcel, const Comm *comm);

/* The value at `index`, if there is one, as `out`. */
Array *payload_out(lua_State *L, int index);
/* Lets a large array arrive straight in the one at `index`, which is optional. */
void payload_prepare_landing(lua_State *L, int index, Parcel *landing, const Comm *comm);

void payload_check_fit(lua_State *L, const Array *out, const Layout *result);
/* Raises at a partial overlap. Either array may be NULL. True if they are the same memory. */
bool payload_check_overlap(lua_State *L, const Array *out, const Array *input);

/* Pushes the value of the parcel, or the array at `out_index` with the value in it. */
void payload_decode(lua_State *L, Parcel *parcel, int out_index);
/* The same for the value on top of the stack, which it replaces. */
void payload_store(lua_State *L, int out_index);

#endif
