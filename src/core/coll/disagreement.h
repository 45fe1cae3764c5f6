/* Puts into words how the ranks' calls differ:
 * "ranks 0-2 called bcast at job.lua:12, rank 3 called barrier at job.lua:14". */
#ifndef MPILUA_CORE_COLL_DISAGREEMENT_H
#define MPILUA_CORE_COLL_DISAGREEMENT_H

#include "core/coll/collective.h"

typedef struct {
  Sink sink; /* takes each rank's side */
  Buffer texts;
  Buffer sides;
} Disagreement;

void disagreement_write_side(Description description, Buffer *side);

void disagreement_begin(Disagreement *disagreement);
/* Appends to `message` if it has received the sides, and frees them. */
void disagreement_end(Disagreement *disagreement, Buffer *message);

#endif
