/* The one budget for MPI's requests. MPICH aborts once some 260,000 exist.
 *
 * Each use by the transport has a share, past which it queues its work, and a reserve that nothing
 * else can take from it, so that it always moves on. Requests that may stay pending for ever, such
 * as those of the raw layer, get all the rest. */
#ifndef MPILUA_CORE_SUPPORT_BUDGET_H
#define MPILUA_CORE_SUPPORT_BUDGET_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
  BUDGET_ENVELOPES,
  BUDGET_SENDS,
  BUDGET_RECEIVES,
  BUDGET_OPEN_ENDED,
  BUDGET_USES
} BudgetUse;

enum { BUDGET_TOTAL = 250000, BUDGET_SHARE = 16384, BUDGET_RESERVE = 1024 };

/* How many requests exist. Whoever makes or completes one keeps this up to date. */
extern size_t budget_used[BUDGET_USES];

bool budget_has_room_past_reserve(BudgetUse use, size_t requests);

static inline bool budget_has_room(BudgetUse use, size_t requests) {
  return budget_used[use] + requests <= BUDGET_RESERVE ||
         budget_has_room_past_reserve(use, requests);
}

#endif
