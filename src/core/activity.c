#include "core/activity.h"

Activity activity = {.awaited = AWAITED_UNKNOWN};
