/* An outside program under a keeper, for mpi.run. Its output comes through pipes. Its input is a
 * file in memory, so that nobody has to feed it. */
#ifndef MPILUA_WORKFLOW_PROGRAM_H
#define MPILUA_WORKFLOW_PROGRAM_H

#include <lua.h>

/* Adds `program` and `signal_text` to the table on top of the stack. */
void program_open(lua_State *L);

#endif
