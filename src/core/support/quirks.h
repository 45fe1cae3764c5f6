/* Faults of particular MPIs, and the ways around them. Those of reduction operators are in
 * native.h, and those of launchers in environment.h. docs/architecture.md lists them all. */
#ifndef MPILUA_CORE_SUPPORT_QUIRKS_H
#define MPILUA_CORE_SUPPORT_QUIRKS_H

#include <mpi.h>
#include <stdbool.h>

#ifdef MPICH_NUMVERSION
#define QUIRK_MPICH_FROM(first, end) (MPICH_NUMVERSION >= (first) && MPICH_NUMVERSION < (end))
#else
#define QUIRK_MPICH_FROM(first, end) false
#endif

enum {
  /* MPICH 4.0 fails in nonblocking collectives from 2^31 bytes, even with large counts. */
  QUIRK_LARGEST_SEGMENT = 1 << 30,
  /* On MPICH 5.0 over UCX, a receive from MPI_ANY_SOURCE never ends if its message has come from
   * another host before it is posted. MPICH 4.0 is sound; those between are not trusted. */
  QUIRK_WILDCARD_CAN_HANG = QUIRK_MPICH_FROM(40100000, 1 << 30),
  /* Over TCP, MPICH 4.0's MPI_Finalize has each rank that it has sent to confirm that, and then
   * stops answering, so a rank that asks later hangs. None can be late if all have sent to all, and
   * none confirms anything before it has itself entered MPI_Finalize. */
  QUIRK_FINALIZE_CAN_HANG = QUIRK_MPICH_FROM(0, 40200000),
  /* MPI_Reduce in place crashes at a root other than 0, above 2,048 bytes. */
  QUIRK_REDUCE_IN_PLACE_CRASHES = QUIRK_MPICH_FROM(0, 40103000)
};

/* For a new handle, before any rank may send on it: MPICH hands it the messages that were left
 * unreceived on a freed one. */
void quirks_discard_leftovers(MPI_Comm handle);

/* MPICH rejects equal send and receive buffers even when there is nothing in them. */
const void *quirks_empty_buffer(void);

/* Where QUIRK_FINALIZE_CAN_HANG matters, the first has the second pause. That is for the start of
 * MPI_Finalize, just after all ranks have met. */
void quirks_require_pause(void);
void quirks_pause_before_finalize(void);

#endif
