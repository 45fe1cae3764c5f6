/* Making communicators from a communicator. The opening finds a context that no rank has used, and
 * the verdict keeps any rank from using it before all know it. */
#ifndef MPILUA_CORE_COLL_DERIVE_H
#define MPILUA_CORE_COLL_DERIVE_H

#include "core/coll/collective.h"

/* Each takes two of the 2,046 communicators that MPICH has. */
enum { MOST_COMMUNICATORS = 1000 };

typedef enum { DERIVE_DUPLICATE, DERIVE_LIGHT, DERIVE_BY_COLOR, DERIVE_BY_NODE } Derivation;

/* Start with a zeroed one, and fill in the first part. */
typedef struct {
  Derivation how;
  int color; /* NOBODY to stay out */
  int key;

  int at;
  uint64_t context;
  Comm *made; /* NULL on a rank that stays out. The caller closes it if the collective fails */
} Derive;

/* As in resume.h. It may block inside MPI, so it is only for a call that waits for it. */
bool derive_run(Collective *collective, Derive *derive);

#endif
