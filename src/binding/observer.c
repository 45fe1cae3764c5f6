#include "binding/observer.h"

static const Observer *current;

void observer_set(const Observer *observer) {
  current = observer;
}
