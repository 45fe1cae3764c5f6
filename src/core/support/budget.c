#include "core/support/budget.h"

size_t budget_used[BUDGET_USES];

bool budget_has_room_past_reserve(BudgetUse use, size_t requests) {
  if (use != BUDGET_OPEN_ENDED && budget_used[use] + requests > BUDGET_SHARE) return false;
  for (int other = 0; other < BUDGET_USES; other++) requests += budget_used[other];
  return requests <= BUDGET_TOTAL;
}
