/* Raw sends, receives and probes. They always wait in our loop, which matches any other form. */
#ifndef MPILUA_BINDING_RAW_MESSAGES_H
#define MPILUA_BINDING_RAW_MESSAGES_H

#include "binding/raw/call.h"

/* It ends with one that has no name. */
extern const RawMethod raw_transfers[];
/* Those that have no nonblocking form of the usual kind. */
extern const luaL_Reg raw_other_methods[];

#endif
