/* bcast.
 *
 * Cost: a small payload travels in the opening. For a large one its manifest does; the ranks make
 * room, make sure in a pass that all could, and leave the rest to MPI's broadcast: first the head,
 * if that is large, and then all the pieces at once. */
#ifndef MPILUA_CORE_COLL_BCAST_H
#define MPILUA_CORE_COLL_BCAST_H

#include "core/coll/bulk.h"
#include "core/coll/concatenation.h"

/* Start with a zeroed one. */
typedef struct {
  int at;
  Sink opener; /* takes what travels in the opening */
  Sink *sink;
  Concatenation opening;
  Payload incoming;
  bool has_pieces;
  Bulk bulk;
} Bcast;

/* As in resume.h. The sinks of all ranks but the root get the root's payload. */
bool bcast_run(Collective *collective, Bcast *bcast, Payload *payload, int root, Sink *sink);

#endif
