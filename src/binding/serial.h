/* mpilua.serial: all that works without starting MPI. Arrays, the codec, operators and schedules
 * are what mpilua.ops and mpilua.lab are built on. */
#ifndef MPILUA_BINDING_SERIAL_H
#define MPILUA_BINDING_SERIAL_H

#include <lua.h>

/* Pushes a new table of it. */
void serial_push(lua_State *L);

#endif
