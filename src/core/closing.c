#include "core/closing.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/comm.h"
#include "core/envelope.h"
#include "core/support/fatal.h"
#include "core/transport/wait.h"

enum { SENT, RECEIVED, PENDING, TOTALS };

typedef struct Closing {
  MPI_Request counting;
  int64_t totals[TOTALS];
  int64_t previous[TOTALS];
} Closing;

static void count(Family *family) {
  Closing *closing = family->closing;
  memcpy(closing->previous, closing->totals, sizeof closing->totals);
  closing->totals[SENT] = (int64_t)family->envelopes_sent;
  closing->totals[RECEIVED] = (int64_t)family->envelopes_received;
  closing->totals[PENDING] =
      (int64_t)(family->outbox_count + family->offers.count + family->fetches.count);
  fatal_check_mpi(MPI_Iallreduce(MPI_IN_PLACE, closing->totals, TOTALS, MPI_INT64_T, MPI_SUM,
                                 family->channel, &closing->counting));
}

/* Ranks count at different moments, so only two equal counts in a row prove that all is quiet. */
static bool is_quiet(const Closing *closing) {
  return closing->totals[SENT] == closing->totals[RECEIVED] && closing->totals[PENDING] == 0 &&
         memcmp(closing->totals, closing->previous, sizeof closing->totals) == 0;
}

/* Over TCP, MPICH 4.0's MPI_Finalize has each rank that it has sent to confirm that, and then stops
 * answering, so a rank that asks later hangs. None can be late if all have sent to all, and none
 * confirms anything before it has itself entered MPI_Finalize: hence the greetings and the pause.
 */
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40200000
enum { FINALIZE_CAN_HANG = true };
#else
enum { FINALIZE_CAN_HANG = false };
#endif
enum { MOST_RANKS_TO_GREET = 512, CATCH_UP_NANOSECONDS = 200 * 1000 * 1000 };

static bool must_pause;

static void greet_all(Family *family) {
  for (int peer = 0; peer < family->size; peer++)
    if (peer != family->rank)
      envelope_send(family, peer, &(Envelope){.kind = ENVELOPE_FLUSH}, NULL, (Span){0});
}

void closing_start(Family *family) {
  if (family->closing) return;
  if (FINALIZE_CAN_HANG && family->spans_hosts) {
    must_pause = true;
    if (family->size <= MOST_RANKS_TO_GREET) greet_all(family);
  }
  family->closing = allocate_or_abort(sizeof(Closing));
  family->closing->totals[PENDING] = -1;
  count(family);
}

void closing_poll(Family *family) {
  int done = 0;
  fatal_check_mpi(MPI_Test(&family->closing->counting, &done, MPI_STATUS_IGNORE));
  if (!done) return;
  if (!is_quiet(family->closing)) {
    count(family);
    return;
  }
  free(family->closing);
  family_free(family);
}

static bool all_have_ended(void *unused) {
  (void)unused;
  return list_is_empty(&families);
}

void closing_finish(void) {
  for (Link *link = families.next; link != &families; link = link->next) {
    Family *family = CONTAINER_OF(link, Family, link);
    closing_start(family);
    comm_end_all(family);
  }
  wait_until(&(Wait){.done = all_have_ended});
}

void closing_let_others_catch_up(void) {
  struct timespec left = {.tv_nsec = CATCH_UP_NANOSECONDS};
  while (must_pause && nanosleep(&left, &left) != 0) continue;
}
