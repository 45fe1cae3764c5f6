/* Finding files by a shell pattern. */
#ifndef MPILUA_TEXT_PATHS_H
#define MPILUA_TEXT_PATHS_H

#include <lua.h>

/* mpi.glob(pattern) -> list */
int paths_glob(lua_State *L);

#endif
