/* The methods that send and receive values. */
#ifndef MPILUA_BINDING_P2P_METHODS_H
#define MPILUA_BINDING_P2P_METHODS_H

#include <lauxlib.h>

extern const luaL_Reg p2p_methods[];

#endif
