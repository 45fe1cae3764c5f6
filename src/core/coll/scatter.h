/* scatter.
 *
 * Cost: if all entries fit one envelope together, they travel in the opening to every rank, which
 * picks its own. Otherwise the root sends P - 1 messages. */
#ifndef MPILUA_CORE_COLL_SCATTER_H
#define MPILUA_CORE_COLL_SCATTER_H

#include "core/coll/concatenation.h"
#include "core/coll/direct.h"

/* Start with a zeroed one. */
typedef struct {
  int at;
  Sink picker;
  Sink *sink;
  int root;
  Concatenation small;
  Direct large;
} Scatter;

/* As in resume.h. Each sink gets its own of the root's entries, which are one for each rank. */
bool scatter_run(Collective *collective, Scatter *scatter, Entry *entries, int root, Sink *sink);

#endif
