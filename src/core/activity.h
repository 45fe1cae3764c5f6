/* What this rank has done and is doing, for mpi.stats, the profile and the time-out. */
#ifndef MPILUA_CORE_ACTIVITY_H
#define MPILUA_CORE_ACTIVITY_H

#include <stdatomic.h>
#include <stdint.h>

#include "core/wait.h"

enum { AWAITED_UNKNOWN = -1, AWAITED_ANY = -2 };

typedef struct {
  uint64_t messages; /* an MPI collective counts as the messages of a binomial tree */
  uint64_t bytes;
  uint64_t operator_calls;
  double wait_seconds;
  double operator_seconds; /* kept only while `timing` is set */
  _Bool timing;

  /* Any thread may read these two. */
  _Atomic double waiting_since; /* by wait_clock; 0 unless it is waiting for another rank */
  _Atomic int awaited;          /* the last such rank, as numbered in MPI_COMM_WORLD, or as above */
} Activity;

extern Activity activity;

static inline double activity_begin_operator(void) {
  activity.operator_calls++;
  return activity.timing ? wait_clock() : 0;
}

static inline void activity_end_operator(double start) {
  if (activity.timing) activity.operator_seconds += wait_clock() - start;
}

#endif
