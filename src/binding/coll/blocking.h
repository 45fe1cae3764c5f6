/* The blocking form of a collective: it lives on the stack of a call that starts it and waits. */
#ifndef MPILUA_BINDING_COLL_BLOCKING_H
#define MPILUA_BINDING_COLL_BLOCKING_H

#include "binding/coll/collective.h"

/* The whole of a method: raises, or returns the number of its results. */
int blocking_call(lua_State *L, const CollectiveMethod *method);

/* For calls that do more than that. Inside `call`, runs a zeroed collective on the values above
 * `base`. If it fails, this returns false, and the call has its error unless it had one. */
bool blocking_run(Call *call, LuaCollective *collective, const CollectiveMethod *method, int base,
                  Comm *comm);

#endif
