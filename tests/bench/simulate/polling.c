/* What polling costs in simulated time.
 *
 * A real rank that spins sees a message at most one poll after it has arrived, however many polls
 * came before. SimGrid's blocking calls see it at once. To charge each failed MPI_Test instead
 * would take hours with a true price, and with a higher one would round up each of mpilua's hops.
 *
 * So a failed test is free, and puts its request on a list. When the wait loop yields, the rank
 * blocks until one of those is complete, and then pays for one poll. It follows that a rank wakes
 * only for a message: a wait that has to end by a timer, as for an absent rank, never does. */
#include <mpi.h>
#include <sched.h>
#include <stdbool.h>
#include <time.h>

#include "core/support/fatal.h"

/* As MPI_Wtime, which makes system calls. Declared here so that the linter needs no SimGrid. */
double simgrid_get_clock(void);

enum { POLL_NANOSECONDS = 100, MOST_WATCHED = 8192 };

static struct {
  int count;
  MPI_Request requests[MOST_WATCHED];
  const MPI_Request *owners[MOST_WATCHED]; /* where mpilua keeps each */
  double tested_at[MOST_WATCHED];
} watched;

/* The request that ended the last yield. MPI has freed it, but its owner has yet to test it. */
static struct {
  const MPI_Request *owner;
  MPI_Status status;
} completed;

/* Its place on the list, or the first free one. */
static int find(const MPI_Request *owner) {
  int index = 0;
  while (index < watched.count && watched.owners[index] != owner) index++;
  return index;
}

static void watch(int index, const MPI_Request *owner) {
  if (index == MOST_WATCHED) fatal_error("too many requests for the simulation");
  if (index == watched.count) watched.count++;
  watched.requests[index] = *owner;
  watched.owners[index] = owner;
  watched.tested_at[index] = simgrid_get_clock();
}

static void forget(int index) {
  if (index == watched.count) return;
  int last = --watched.count;
  watched.requests[index] = watched.requests[last];
  watched.owners[index] = watched.owners[last];
  watched.tested_at[index] = watched.tested_at[last];
}

static bool take_completed(MPI_Request *request, MPI_Status *status) {
  if (request != completed.owner) return false;
  if (status != MPI_STATUS_IGNORE) *status = completed.status;
  *request = MPI_REQUEST_NULL;
  completed.owner = NULL;
  return true;
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
  *flag = *request == MPI_REQUEST_NULL || take_completed(request, status);
  if (*flag) return MPI_SUCCESS;
  int index = find(request);
  if (index < watched.count && watched.tested_at[index] == simgrid_get_clock()) return MPI_SUCCESS;
  int code = PMPI_Test(request, flag, status);
  if (*flag)
    forget(index);
  else
    watch(index, request);
  return code;
}

/* mpilua gives it one request. */
int MPI_Testany(int count, MPI_Request requests[], int *indx, int *flag, MPI_Status *status) {
  if (count != 1) fatal_error("the simulation tests one request at a time");
  *indx = 0;
  return MPI_Test(requests, flag, status);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
  if (take_completed(request, status)) return MPI_SUCCESS;
  forget(find(request));
  return PMPI_Wait(request, status);
}

int sched_yield(void) {
  if (completed.owner || watched.count == 0) return 0;
  int index = 0;
  fatal_check_mpi(MPI_Waitany(watched.count, watched.requests, &index, &completed.status));
  completed.owner = watched.owners[index];
  forget(index);
  struct timespec poll = {.tv_nsec = POLL_NANOSECONDS};
  return nanosleep(&poll, NULL);
}
