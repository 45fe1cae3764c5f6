/* The envelope of a value in a file: magic, version, size and checksum. */
#ifndef MPILUA_CODEC_STORED_H
#define MPILUA_CODEC_STORED_H

#include <lua.h>

#include "base/payload.h"

enum { STORED_HEADER_BYTES = 17, STORED_CHECKSUM_BYTES = 4 };

/* Makes an envelope around a body, in the free bytes before and after it. */
void stored_seal(unsigned char *envelope, size_t body_size);

/* Pushes the value at `index` as a string. `scratch` is empty, and the caller frees it. */
void stored_encode(lua_State *L, int index, Payload *scratch);
/* Pushes the value. Only trusted input may hold functions and names. */
void stored_decode(lua_State *L, const void *data, size_t size, bool trusted);

#endif
