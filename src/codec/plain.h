/* The codec for plain values, which are most of those that small calls carry: scalars, and small
 * tables of scalars and short strings, with no metatable. Nothing here raises or runs the
 * collector, so a call needs no protected step for it.
 *
 * Each function returns false, having done nothing, where codec.h has to do the job: for any other
 * value, if memory runs out, and for a table if the collector is due or internals.h is not in use.
 * The caller has made room on the stack. */
#ifndef MPILUA_CODEC_PLAIN_H
#define MPILUA_CODEC_PLAIN_H

#include <lua.h>

#include "base/payload.h"

/* As codec_encode, but it pushes nothing, since there are no pieces. */
bool plain_encode(lua_State *L, int index, Payload *payload, size_t piece_threshold);
bool plain_decode(lua_State *L, const Payload *payload);
bool plain_copy(lua_State *L, int index);
/* Pushes an empty table in which storing at 1 to `length` cannot raise. */
bool plain_new_list(lua_State *L, int length);

#endif
