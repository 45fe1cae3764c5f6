/* The names and hooks given to mpi.register. */
#ifndef MPILUA_CODEC_NAMES_H
#define MPILUA_CODEC_NAMES_H

#include <lua.h>
#include <stdbool.h>

/* A registration is a list with these entries. */
enum { NAMES_NAME = 1, NAMES_VALUE, NAMES_ENCODE, NAMES_DECODE };

/* mpi.register(name, value [, hooks]) */
int names_register(lua_State *L);

/* Pushes the table from values to their registrations, or nil and returns false if there are none.
 * Never runs the collector. */
bool names_push_registrations(lua_State *L);
/* Pushes the registration of the name at `index`, or nil and returns false. */
bool names_push_registration(lua_State *L, int index);

#endif
