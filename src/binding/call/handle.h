/* The Lua value of a communicator. */
#ifndef MPILUA_BINDING_CALL_HANDLE_H
#define MPILUA_BINDING_CALL_HANDLE_H

#include <lua.h>

#include "core/comm/comm.h"

typedef struct {
  const void *tag;
  Comm *comm;            /* NULL until it is made, and once it is freed */
  Comm *(*attach)(void); /* for mpi.world and mpi.self, which are never freed */
  bool is_in_local_step; /* of a collective that is written in Lua */
} Handle;

/* Pushes the table of methods, which finds those written in Lua when they are first used.
 * `raw_pusher` makes the field `raw` of the communicator at an index. */
void handle_open(lua_State *L, void (*raw_pusher)(lua_State *L, int index));

/* Collects garbage if communicators have piled up. Call it before making one. */
void handle_collect_dropped(lua_State *L);
/* Pushes one with no communicator yet, so that an owner is ready before there is one. */
Handle *handle_new(lua_State *L);
/* Never raises and never allocates. */
void handle_set_place(lua_State *L, int index, int rank, int size);
/* Pushes the table behind comm.rank, comm.size and the like. */
void handle_push_fields(lua_State *L, int index);

Handle *handle_test(lua_State *L, int index);
/* Raises, in the name of that call, unless the value is a communicator that can be used now. */
Comm *handle_check(lua_State *L, int index, const char *name);
/* As handle_check, for a call that call_check_nested lets through. */
Comm *handle_check_nested(lua_State *L, int index, const char *name);
/* As handle_check, for a collective. */
Comm *handle_check_collective(lua_State *L, int index, const char *name);
Comm *handle_use(lua_State *L, Handle *handle, const char *name);

#endif
