/* The names and hooks given to mpi.register. */
#ifndef MPILUA_CODEC_NAMES_H
#define MPILUA_CODEC_NAMES_H

#include <lua.h>
#include <stdatomic.h>

#include "codec/seen.h"

/* A registration is a list with these entries. */
enum { NAMES_NAME = 1, NAMES_VALUE, NAMES_ENCODE, NAMES_DECODE };

/* mpi.register(name, value [, hooks]) */
int names_register(lua_State *L);
/* The same without its checks, for the reserved names. */
int names_register_own(lua_State *L);

/* with_names(list, f, ...) -> the results of `f`, during which each value of the list is registered
 * under a name for its position. No value of the list may have a name already. */
int names_call_with(lua_State *L);

/* Whether the value at `index` is registered, with that entry. */
bool names_has(lua_State *L, int index, int entry);

/* A filter of all that any state has ever registered, which spares most objects a look-up. */
enum { NAMES_FILTER_BITS = 12 };
extern atomic_bool names_filter[1 << NAMES_FILTER_BITS];

static inline atomic_bool *names_filter_entry(const void *address) {
  return &names_filter[seen_hash((uintptr_t)address, NAMES_FILTER_BITS)];
}

static inline bool names_may_have(const void *address) {
  return atomic_load_explicit(names_filter_entry(address), memory_order_relaxed);
}

/* Pushes the table from values to their registrations; or nil, and returns false, if there are
 * none. Never runs the collector. */
bool names_push_registrations(lua_State *L);
/* Pushes the registration of the name at `index`, or nil and returns false. */
bool names_push_registration(lua_State *L, int index);

#endif
