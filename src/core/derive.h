/* Making communicators from a communicator. */
#ifndef MPILUA_CORE_DERIVE_H
#define MPILUA_CORE_DERIVE_H

#include "core/call.h"

/* Each takes two of the 2,046 communicators that MPICH has. */
enum { MOST_COMMUNICATORS = 1000 };

typedef enum { DERIVE_DUPLICATE, DERIVE_LIGHT, DERIVE_BY_COLOR, DERIVE_BY_NODE } Derivation;

typedef struct {
  Derivation how;
  int color; /* NOBODY to stay out */
  int key;
} Recipe;

/* Opens the call, and agrees on a context that no rank of it has used. */
bool derive_context(Call *call, uint64_t *context);

/* Collective. NULL for a rank that stays out. The caller closes it if the call ends in failure. */
Comm *derive_comm(Call *call, Recipe recipe);

#endif
