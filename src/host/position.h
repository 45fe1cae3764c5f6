/* Where this rank is, in words, for the report of a job that ends early. Safe in signal handlers.
 */
#ifndef MPILUA_HOST_POSITION_H
#define MPILUA_HOST_POSITION_H

#include "prompt/interrupt.h"
#include "workflow/task_watch.h"

typedef struct {
  /* "waiting in recv at job.lua:3", "busy at job.lua:7, in item 2 (0.5)", "ended" */
  char text[sizeof(Site) + TASK_NAME_SIZE + 32];
  int awaited; /* as in Counters */
  bool has_line;
} Position;

Position position_at(Interrupt interrupt);

/* Appends ", in item 2 (0.5)" to a text if a task is running. */
void position_add_task(char *text, size_t capacity);

#endif
