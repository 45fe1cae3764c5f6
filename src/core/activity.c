#include "core/activity.h"

Activity activity;
