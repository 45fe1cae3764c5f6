/* The blocks that hold large arrays: who frees them, and when the collector is asked to look. */
#ifndef MPILUA_ARRAY_STORAGE_H
#define MPILUA_ARRAY_STORAGE_H

#include <lua.h>

/* Gives the userdata on top, through its first user value, a block that lasts as long as it does.
 * That is `*adopted`, which is then set to NULL, or a new one if `adopted` is NULL. Returns NULL if
 * the memory cannot be had even after a collection. */
void *storage_attach(lua_State *L, size_t size, void **adopted);

/* The same with a shared mapping of the first `size` bytes of an open file. */
void *storage_attach_file(lua_State *L, size_t size, int file);

void storage_open(lua_State *L);

#endif
