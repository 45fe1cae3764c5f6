/* What this rank has done and is doing, for progress, mpi.stats, the profile and the time-out. */
#ifndef MPILUA_CORE_SUPPORT_COUNTERS_H
#define MPILUA_CORE_SUPPORT_COUNTERS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"

enum { AWAITED_UNKNOWN = -1, AWAITED_ANY = -2 };

typedef struct {
  uint64_t events;   /* goes up whenever something happens that a wait could be waiting for */
  uint64_t messages; /* an MPI collective counts as the messages of a binomial tree */
  uint64_t bytes;
  uint64_t bytes_received; /* in messages of the user's */
  uint64_t operator_calls;
  double wait_seconds;
  double operator_seconds; /* kept only while `timing` is set */
  bool timing;

  /* Any thread may read these two. */
  _Atomic double waiting_since; /* by clock_seconds; 0 unless it is waiting for another rank */
  _Atomic int awaited;          /* the last such rank, as numbered in MPI_COMM_WORLD, or as above */
} Counters;

extern Counters counters;

static inline double counters_begin_operator(void) {
  counters.operator_calls++;
  return counters.timing ? clock_seconds() : 0;
}

static inline void counters_end_operator(double start) {
  if (counters.timing) counters.operator_seconds += clock_seconds() - start;
}

#endif
