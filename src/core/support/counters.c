#include "core/support/counters.h"

Counters counters = {.awaited = AWAITED_UNKNOWN};
