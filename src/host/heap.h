/* The allocator of the executable's Lua state. Rebuilding a received value is mostly making small
 * tables and strings, and collecting the last one mostly freeing them; malloc and free take a third
 * of that time. Lua tells the size of what it frees, so pages of equal blocks need no headers. */
#ifndef MPILUA_HOST_HEAP_H
#define MPILUA_HOST_HEAP_H

#include <stddef.h>

/* A lua_Alloc, for one thread. */
void *heap_reallocate(void *unused, void *block, size_t old_size, size_t new_size);

#endif
