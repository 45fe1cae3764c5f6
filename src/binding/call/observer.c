#include "binding/call/observer.h"

const Observer *observer_current;

void observer_set(const Observer *observer) {
  observer_current = observer;
}
