/* The collective methods of a communicator that are written in C, by the file that has them. */
#ifndef MPILUA_BINDING_COLL_METHODS_H
#define MPILUA_BINDING_COLL_METHODS_H

#include <lauxlib.h>

#include "binding/coll/collective.h"

/* Each ends with one that has no name. */
extern const CollectiveMethod movement_methods[];
extern const CollectiveMethod reduction_methods[];
extern const CollectiveMethod vcollective_methods[];

/* These have no nonblocking form, and do more than run one collective. */
extern const luaL_Reg communicator_methods[];
extern const luaL_Reg try_methods[];

/* mpilua.internal: what the methods written in Lua, and the prompt, are built on. */
extern const luaL_Reg agree_internals[];
extern const luaL_Reg communicator_internals[];
extern const luaL_Reg try_internals[];

#endif
