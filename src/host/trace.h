/* --trace: every call and task as an event in Chrome's trace format, with a track for each rank. */
#ifndef MPILUA_HOST_TRACE_H
#define MPILUA_HOST_TRACE_H

#include <stdbool.h>

#include "host/sites.h"

/* Ends the job if the file cannot be written, which is better learnt before the job than after. */
void trace_open(const char *path);
void trace_add(const Measurement *call);
void trace_add_task(const char *name, double start, double duration);
/* Collective. False on rank 0, which has said why, if writing failed. */
bool trace_write(void);

#endif
