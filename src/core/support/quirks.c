#include "core/support/quirks.h"

#include <stdlib.h>
#include <time.h>

#include "core/support/fatal.h"

enum { PAUSE_NANOSECONDS = 200 * 1000 * 1000 };

static bool must_pause;

void quirks_discard_leftovers(MPI_Comm handle) {
  for (;;) {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, handle, &found, &message, &status);
    if (!found) return;
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    if (bytes == MPI_UNDEFINED) bytes = 0;
    void *scratch = allocate_or_abort((size_t)bytes);
    MPI_Mrecv(scratch, bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    free(scratch);
  }
}

const void *quirks_empty_buffer(void) {
  static const max_align_t nothing;
  return &nothing;
}

void quirks_require_pause(void) {
  must_pause = true;
}

void quirks_pause_before_finalize(void) {
  struct timespec left = {.tv_nsec = PAUSE_NANOSECONDS};
  while (must_pause && nanosleep(&left, &left) != 0) continue;
}
