#include "core/transport/closing.h"

#include <stdlib.h>
#include <string.h>

#include "core/support/fatal.h"
#include "core/support/quirks.h"
#include "core/transport/outbox.h"

enum { SENT, RECEIVED, PENDING, TOTALS };
enum { MOST_RANKS_TO_GREET = 512 };

typedef struct Closing {
  MPI_Request counting;
  int64_t totals[TOTALS];
  int64_t previous[TOTALS];
} Closing;

static void count(Channel *channel) {
  Closing *closing = channel->closing;
  memcpy(closing->previous, closing->totals, sizeof closing->totals);
  closing->totals[SENT] = (int64_t)channel->envelopes_sent;
  closing->totals[RECEIVED] = (int64_t)channel->envelopes_received;
  closing->totals[PENDING] = (int64_t)(channel->unsent + channel->offers.count +
                                       channel->offered.count + channel->discards);
  fatal_check_mpi(MPI_Iallreduce(MPI_IN_PLACE, closing->totals, TOTALS, MPI_INT64_T, MPI_SUM,
                                 channel->handle, &closing->counting));
}

/* Ranks count at different moments, so only two equal counts in a row prove that all is quiet. */
static bool is_quiet(const Closing *closing) {
  return closing->totals[SENT] == closing->totals[RECEIVED] && closing->totals[PENDING] == 0 &&
         memcmp(closing->totals, closing->previous, sizeof closing->totals) == 0;
}

static void greet_all(Channel *channel) {
  for (int rank = 0; rank < channel->size; rank++)
    outbox_send(channel_peer(channel, rank), &(Envelope){.kind = ENVELOPE_FLUSH}, NULL, (Span){0});
}

void closing_start(Channel *channel) {
  if (channel->closing) return;
  if (QUIRK_FINALIZE_CAN_HANG && channel->spans_hosts) {
    quirks_require_pause();
    if (channel->size <= MOST_RANKS_TO_GREET) greet_all(channel);
  }
  channel->closing = allocate_or_abort(sizeof(Closing));
  channel->closing->totals[PENDING] = -1;
  count(channel);
}

void closing_poll(Channel *channel) {
  int done = 0;
  fatal_check_mpi(MPI_Test(&channel->closing->counting, &done, MPI_STATUS_IGNORE));
  if (!done) return;
  if (!is_quiet(channel->closing)) {
    count(channel);
    return;
  }
  free(channel->closing);
  channel_free(channel);
}
