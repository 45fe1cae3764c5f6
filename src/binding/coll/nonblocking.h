/* The nonblocking form of a collective: it lives in a request, with its slots as user values. When
 * a wait advances it, they are put on the main thread of their Lua state, where its operator runs.
 */
#ifndef MPILUA_BINDING_COLL_NONBLOCKING_H
#define MPILUA_BINDING_COLL_NONBLOCKING_H

#include "binding/coll/collective.h"

/* The whole of a method: pushes a request. */
int nonblocking_call(lua_State *L, const CollectiveMethod *method);

/* Once the scope has failed, and its collectives have ended: fails those that were started inside
 * it and that nobody has waited for, however far they got. */
void nonblocking_fail_inside(const Scope *scope);

/* At the end of a rank: ends the job if one has failed that nobody waited for. */
void nonblocking_check_unseen(void);

#endif
