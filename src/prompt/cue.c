#include "prompt/cue.h"

#include <mpi.h>
#include <time.h>

#include "core/transport/wait.h"

enum { FIRST_NAP_NANOSECONDS = 50 * 1000, LONGEST_NAP_NANOSECONDS = 25 * 1000 * 1000 };

static MPI_Comm comm = MPI_COMM_NULL;
static int rank;

void cue_open(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_idup(MPI_COMM_WORLD, &comm, &request);
  wait_for_request(&request, MPI_STATUS_IGNORE);
  MPI_Comm_rank(comm, &rank);
}

void cue_close(void) {
  MPI_Comm_free(&comm);
}

bool cue_is_mine_to_give(void) {
  return rank == 0;
}

void cue_give(void) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  for (int other = 1; other < size; other++) MPI_Send(NULL, 0, MPI_BYTE, other, 0, comm);
}

/* No receive is left pending, since a statement may call os.exit. A probe may only fetch the
 * message that the next one finds, so there are two. */
bool cue_try_take(void) {
  int arrived = 0;
  for (int probe = 0; probe < 2 && !arrived; probe++)
    MPI_Iprobe(0, 0, comm, &arrived, MPI_STATUS_IGNORE);
  if (arrived) MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
  return arrived;
}

void cue_pass(void) {
  if (cue_is_mine_to_give()) {
    cue_give();
    return;
  }
  struct timespec nap = {.tv_nsec = FIRST_NAP_NANOSECONDS};
  while (!cue_try_take()) {
    nanosleep(&nap, NULL);
    if (nap.tv_nsec < LONGEST_NAP_NANOSECONDS) nap.tv_nsec += nap.tv_nsec / 4;
  }
}
