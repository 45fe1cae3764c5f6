/* A monotonic clock in seconds, for any thread and for signal handlers. */
#ifndef MPILUA_BASE_CLOCK_H
#define MPILUA_BASE_CLOCK_H

#include <time.h>

static inline double clock_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The same to within a few milliseconds, at a fraction of the cost. */
static inline double clock_coarse_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
