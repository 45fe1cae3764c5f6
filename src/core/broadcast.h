/* A small parcel rides in the opening. For a large one its manifest does; the ranks make room, make
 * sure that all could, and leave the rest to MPI's broadcast. */
#ifndef MPILUA_CORE_BROADCAST_H
#define MPILUA_CORE_BROADCAST_H

#include "core/bundle.h"

/* Opens the call. The receivers of all ranks but the root get the root's parcel. */
void broadcast_parcel(Call *call, Parcel *parcel, int root, Receiver *receiver);

#endif
