/* gather and allgather.
 *
 * Cost: small payloads travel in the opening, at O(log P) messages a rank. Large ones follow after
 * another pass, straight from rank to rank. */
#ifndef MPILUA_CORE_COLL_GATHER_H
#define MPILUA_CORE_COLL_GATHER_H

#include "core/coll/concatenation.h"
#include "core/coll/direct.h"

/* Start with a zeroed one. */
typedef struct {
  int at;
  Concatenation small;
  Direct large;
} Gather;

/* As in resume.h. The sink of the root, or of EVERYONE, gets every rank's payload. */
bool gather_run(Collective *collective, Gather *gather, Payload *mine, int root, Sink *sink);

#endif
