/* Checking the arguments of calls. All of these raise a plain cause, for use in protected steps. */
#ifndef MPILUA_BINDING_CALL_ARGUMENTS_H
#define MPILUA_BINDING_CALL_ARGUMENTS_H

#include "array/array.h"
#include "base/schedule.h"
#include "binding/call/call.h"

/* Well away from -1, so that `rank - 1` on rank 0 is an error and not a wildcard. */
enum { PUBLIC_ANY_SOURCE = -101, PUBLIC_PROC_NULL = -102, PUBLIC_ANY_TAG = -103 };

/* Raises unless the value is nil, or a table whose keys are all among `names`, which ends in NULL.
 * Pushes the value of each, or nil, in that order. */
void arguments_options(lua_State *L, int index, const char *const *names);

lua_Integer arguments_integer(lua_State *L, int index, const char *what);
bool arguments_flag(lua_State *L, int index, const char *what);
int arguments_rank(lua_State *L, int index, const Comm *comm, const char *what);
Array *arguments_array(lua_State *L, int index, const char *what);

/* These take mpi.PROC_NULL, and return it. With `receiving` they take nil and the wildcards too,
 * and return ANY for them. */
int arguments_partner(lua_State *L, int index, const Comm *comm, bool receiving);
int arguments_tag(lua_State *L, int index, const Comm *comm, bool receiving);

/* Raises unless the value is a list with an entry for each rank. */
void arguments_rank_list(lua_State *L, int index, const Comm *comm, const char *what);
/* The rank whose entry in a rank list has the key at `index`; NOBODY for the field `n`. */
int arguments_rank_of_key(lua_State *L, int index, const Comm *comm, const char *what);

/* Raises unless the value is a rank list, or an array of as many integers. With `or_total` it may
 * have one more entry, as mpi.offsets gives. */
void arguments_counts(lua_State *L, int index, const Comm *comm, const char *what, bool or_total);
/* That rank's entry in such a value. */
lua_Integer arguments_count_of(lua_State *L, int index, int rank, const char *what);

#endif
