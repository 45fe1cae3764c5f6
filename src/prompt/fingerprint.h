/* Tells whether ranks hold equal values, which their abridged text cannot. */
#ifndef MPILUA_PROMPT_FINGERPRINT_H
#define MPILUA_PROMPT_FINGERPRINT_H

#include <lua.h>
#include <stdint.h>

/* A hash of the contents, which depends neither on addresses nor on the order of `pairs`. It sees
 * only the type of a function, a coroutine, or a userdata that is no array. */
uint64_t fingerprint_of(lua_State *L, int index);

#endif
