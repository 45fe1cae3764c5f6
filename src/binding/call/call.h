/* What every communicating call has in common.
 *
 * Between call_begin and call_end nothing may raise, since the core may be holding the call's
 * memory. All that can raise runs as a protected step, and leaves its error for the end. */
#ifndef MPILUA_BINDING_CALL_CALL_H
#define MPILUA_BINDING_CALL_CALL_H

#include <lua.h>

#include "binding/call/observer.h"
#include "core/comm/operation.h"
#include "core/comm/stuck.h"

/* The Lua values of a call, and the stack of each of its steps. A step may set the slots from
 * SLOT_OUT on. */
enum {
  SLOT_SELF = 1,
  SLOT_FIRST,
  SLOT_SECOND,
  SLOT_THIRD,
  SLOT_OUT,
  SLOT_EXTRA,  /* the option `initial` or `counts` */
  SLOT_ANCHOR, /* keeps alive what payloads have borrowed */
  SLOT_RESULT,
  SLOT_COUNT = SLOT_RESULT,
  SLOT_ROOM = 3 * SLOT_COUNT /* the stack that the slots and a step need */
};

typedef struct Call {
  lua_State *L;
  const char *name;
  struct Call *outer;
  const Observer *observer;
  Buffer error; /* empty unless it has failed */
} Call;

/* Raises a plain cause, with no position. */
typedef void (*ProtectedStep)(lua_State *L, void *context);

/* Raises "job.lua:3: cannot call send: why", for a call that cannot even begin. */
int call_refuse(lua_State *L, const char *name, const char *why);
/* Raises if communicating is not possible now. */
void call_check(lua_State *L, const char *name);
/* Is this a finalizer that runs during another call? It may start sends and receives, but must not
 * wait for any rank. call_check_nested lets it through. */
bool call_is_nested_finalizer(lua_State *L);
void call_check_nested(lua_State *L, const char *name);

/* announce(name): tells the observer that a call of that method, written in Lua, starts. */
int call_announce(lua_State *L);
void call_begin(Call *call, lua_State *L, const char *name);
/* Raises the call's error, if it has one. Otherwise returns `results`. */
int call_end(Call *call, int results);
/* Around Lua code that a wait runs by itself, in which communicating is refused as in any call. */
void call_enter_background(void);
void call_leave_background(void);

/* Makes the arguments, which start above `base`, into slots. */
static inline void call_make_slots(lua_State *L, int base) {
  if (lua_gettop(L) > base + SLOT_THIRD) lua_settop(L, base + SLOT_THIRD);
  lua_settop(L, base + SLOT_COUNT);
}

/* False if the step raised. The cause is then good until SLOT_RESULT changes. */
bool call_protect(lua_State *L, int base, ProtectedStep step, void *context, Span *cause);

/* Raises a cause, formatted as by lua_pushfstring. In a step it stays plain. A call that checks its
 * arguments before call_begin, with no step, first says in whose name to raise. */
int call_fail(lua_State *L, const char *format, ...);
void call_set_caller(const char *name, int rank);

/* Good until it is asked for again. */
Description call_describe(lua_State *L, const char *name);
/* The same for whatever call is running. */
Description call_describe_current(void);

/* These give a call its error, unless it has one: "job.lua:3: send failed on rank 1: cause". */
void call_note_cause(Call *call, int rank, Span cause);
void call_note_absence(Call *call, const Comm *comm, const Absence *absence);
/* These raise the same outside a call. */
int call_raise_cause(lua_State *L, const char *name, int rank, Span cause);
int call_raise_absence(lua_State *L, const char *name, const Comm *comm, const Absence *absence);
/* Raises the value on top of the stack. */
int call_raise(lua_State *L);
/* Raises that text, and frees it. */
int call_raise_text(lua_State *L, Buffer *error);

/* Marks an error as telling of another rank's failure, until the next is marked. */
void call_blame_another(const char *error, size_t size);
/* Is the value at `index` the error so marked? Never raises. */
bool call_is_anothers_error(lua_State *L, int index);

#endif
