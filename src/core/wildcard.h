/* On MPICH 5.0 over UCX, a receive from MPI_ANY_SOURCE never ends if its message has come from
 * another host before the receive is posted. MPICH 4.0 is sound; those between are not trusted. */
#ifndef MPILUA_CORE_WILDCARD_H
#define MPILUA_CORE_WILDCARD_H

#include <mpi.h>
#include <stdbool.h>

#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40100000
enum { WILDCARD_IS_SOUND = false };
#else
enum { WILDCARD_IS_SOUND = true };
#endif

/* The source to post in place of MPI_ANY_SOURCE: where that is not sound and a message is waiting,
 * the message's own. */
static inline int wildcard_source(int tag, MPI_Comm comm) {
  int found = 0;
  MPI_Status status;
  if (!WILDCARD_IS_SOUND) MPI_Iprobe(MPI_ANY_SOURCE, tag, comm, &found, &status);
  return found ? status.MPI_SOURCE : MPI_ANY_SOURCE;
}

#endif
