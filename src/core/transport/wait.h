/* The one loop through which all waiting goes. It spins briefly, then yields, then sleeps, and all
 * the while makes progress on everything pending. MPI's blocking calls spin for whole time slices
 * instead, which makes them a thousand times slower once ranks share cores. */
#ifndef MPILUA_CORE_TRANSPORT_WAIT_H
#define MPILUA_CORE_TRANSPORT_WAIT_H

#include <mpi.h>
#include <stdbool.h>

typedef struct {
  bool (*done)(void *context);
  /* Optional, and asked only off the fast path: is there no point in waiting on? */
  bool (*hopeless)(void *context);
  void *context;
  bool is_idle; /* for a person, who will not notice longer naps */
} Wait;

/* False if the wait was given up. */
bool wait_until(const Wait *wait);
/* Returns MPI's error code. */
int wait_for_request(MPI_Request *request, MPI_Status *status);
/* False if interrupted. */
bool wait_for_seconds(double seconds);

/* Has `observer` called again and again during any wait that is no longer spinning. */
void wait_set_observer(void (*observer)(void));

/* Fails the outermost open comm:try, which releases this rank and the others from their waits, and
 * cuts short any sleep. Holds until it is set to false. Safe in signal handlers and other threads.
 */
void wait_set_interrupted(bool interrupted);
bool wait_is_interrupted(void);

#endif
