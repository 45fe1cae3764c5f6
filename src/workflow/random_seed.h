/* Gives each rank a stream of its own from math.random. Lua seeds it with the second and with an
 * address, which ranks share wherever addresses are not randomized. */
#ifndef MPILUA_WORKFLOW_RANDOM_SEED_H
#define MPILUA_WORKFLOW_RANDOM_SEED_H

#include <lua.h>

/* Replaces a seed of Lua's choosing, and has math.randomseed without arguments choose a good one. A
 * seed that the script has given stays, with its place in the stream. */
void random_seed_open(lua_State *L);

#endif
