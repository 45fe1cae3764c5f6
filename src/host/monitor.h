/* Watches the script's calls for --timeout, --profile and --trace. With none of them, these
 * functions do nothing. */
#ifndef MPILUA_HOST_MONITOR_H
#define MPILUA_HOST_MONITOR_H

#include <stddef.h>
#include <stdint.h>

#include "host/options.h"

/* What one call cost. Times are in seconds. */
typedef struct {
  size_t site;  /* as numbered in sites.h */
  double start; /* since all ranks started */
  double duration;
  double wait;
  double operators;
  uint64_t bytes;
  int awaited;    /* as in Counters */
  bool is_sequel; /* as in Observer */
} Measurement;

/* Collective. */
void monitor_start(const Options *options);
/* Calls from now on are not the script's. */
void monitor_end_script(void);
/* Collective, once every rank has ended: writes the reports. Returns the exit status. */
int monitor_finish(void);

#endif
