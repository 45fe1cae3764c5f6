/* Raw collectives. The arguments come in MPI's order, less the counts and types that arrays know.
 */
#ifndef MPILUA_BINDING_RAW_COLLECTIVES_H
#define MPILUA_BINDING_RAW_COLLECTIVES_H

#include "binding/raw/call.h"

/* It ends with one that has no name. */
extern const RawMethod raw_collectives[];

#endif
