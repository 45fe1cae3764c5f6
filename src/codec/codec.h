/* Lua values to payloads and back. The caller owns every payload and frees it whether or not a call
 * raises. */
#ifndef MPILUA_CODEC_CODEC_H
#define MPILUA_CODEC_CODEC_H

#include <lua.h>

#include "base/dtype.h"
#include "base/payload.h"

/* Fills an empty payload. Arrays and strings of more than `piece_threshold` bytes become borrowed
 * pieces. Pushes one value that keeps them alive, whatever later happens to the tables they sat in.
 * The head of a bare array that became a piece depends on its layout alone. */
void codec_encode(lua_State *L, int index, Payload *payload, size_t piece_threshold);

/* Pushes the value. Arrays adopt pieces that the payload owns, and copy borrowed ones. Needs no
 * alignment of the head, and does not change it. */
void codec_decode(lua_State *L, Payload *payload);

/* Pushes the value as a receiver would get it. */
void codec_copy(lua_State *L, int index);

/* If the value is one bare array, tells its layout and where its elements are (in the head,
 * unaligned, or in the only piece). Never raises. */
bool codec_peek_array(const Payload *payload, Layout *layout, const void **elements);

/* Adds register, copy, encode and decode to the table on top of the stack. */
void codec_open(lua_State *L);

#endif
