/* What every communicating call has in common. Between entry_begin and entry_end nothing may raise,
 * since the core may be in the middle of a schedule: all that can runs as a protected step. */
#ifndef MPILUA_BINDING_ENTRY_H
#define MPILUA_BINDING_ENTRY_H

#include <lua.h>

#include "core/call.h"

/* The stack of a call, and of each of its steps. A step may set the slots from SLOT_OUT on. */
enum {
  SLOT_SELF = 1,
  SLOT_FIRST,
  SLOT_SECOND,
  SLOT_THIRD,
  SLOT_OUT,
  SLOT_EXTRA,  /* the option `initial` or `counts` */
  SLOT_ANCHOR, /* keeps alive what parcels have borrowed */
  SLOT_RESULT,
  SLOT_COUNT = SLOT_RESULT
};

/* Raises a plain cause, with no position. */
typedef void (*ProtectedStep)(lua_State *L, void *context);

/* Raises "job.lua:3: cannot call send: why", for a call that cannot even begin. */
int entry_refuse(lua_State *L, const char *name, const char *why);
/* Raises if communicating is not possible now. */
void entry_check(lua_State *L, const char *name);
/* announce(name): tells the observer that a call of that method, written in Lua, starts. */
int entry_announce(lua_State *L);
void entry_begin(lua_State *L, const char *name);
void entry_end(void);

/* Raises a cause, formatted as by lua_pushfstring. In a step it stays plain. A call that checks its
 * arguments before entry_begin, with no step, first says in whose name to raise. */
int entry_fail(lua_State *L, const char *format, ...);
void entry_set_caller(const char *name, int rank);

/* Makes the arguments, which start above `base`, into slots. */
static inline void entry_make_slots(lua_State *L, int base) {
  if (lua_gettop(L) > base + SLOT_THIRD) lua_settop(L, base + SLOT_THIRD);
  lua_settop(L, base + SLOT_COUNT);
}

/* False if the step raised. The cause is then good until SLOT_RESULT changes. */
bool entry_protect(lua_State *L, int base, ProtectedStep step, void *context, Span *cause);

/* Good until it is asked for again. */
Description entry_describe(lua_State *L, const char *name);
/* An empty buffer for the message of a call's error, which entry_raise then raises. */
Buffer *entry_new_message(void);
int entry_raise(lua_State *L);
/* Marks that message as telling of another rank's failure, until there is a new one. */
void entry_blame_another(void);
/* Is the value at `index` a message so marked? Never raises. */
bool entry_is_anothers_error(lua_State *L, int index);
/* Raises "job.lua:3: send failed on rank 1: cause". */
int entry_raise_cause(lua_State *L, const char *name, int rank, Span cause);
int entry_raise_absence(lua_State *L, const char *name, const Comm *comm, const Absence *absence);

#endif
