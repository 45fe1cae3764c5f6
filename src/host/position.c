/* The line comes from the interrupted stack, and the rest from the wait loop's counters and from
 * the running task. */
#include "host/position.h"

#include <stdio.h>
#include <string.h>

#include "core/comm/runtime.h"
#include "core/support/counters.h"

Position position_at(Interrupt interrupt) {
  if (!runtime_is_running()) return (Position){.text = "ended", .awaited = AWAITED_UNKNOWN};
  bool is_waiting = !interrupt.hooked && counters.waiting_since > 0;
  Position position = {.awaited = is_waiting ? counters.awaited : AWAITED_UNKNOWN};
  Site site = interrupt_site(interrupt);
  position.has_line = *site.place != '\0';
  if (!position.has_line) *site.name = '\0';
  snprintf(position.text, sizeof position.text, "%s%s%s%s%s", is_waiting ? "waiting" : "busy",
           *site.name ? " in " : "", site.name, *site.place ? " at " : "", site.place);
  position_add_task(position.text, sizeof position.text);
  return position;
}

void position_add_task(char *text, size_t capacity) {
  char task[TASK_NAME_SIZE];
  size_t length = strlen(text);
  if (task_watch_current(task)) snprintf(text + length, capacity - length, ", in %s", task);
}
