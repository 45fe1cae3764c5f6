#include "core/envelope.h"

#include <stdlib.h>
#include <string.h>

#include "core/progress.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"
#include "core/transport/wait.h"

typedef struct {
  Link link;
  MPI_Request request;
  Envelope envelope;
  unsigned char rest[];
} Outgoing;

static size_t awaited_count;

static bool has_left(Outgoing *outgoing) {
  int done = 0;
  fatal_check_mpi(MPI_Test(&outgoing->request, &done, MPI_STATUS_IGNORE));
  return done;
}

/* Questions depend on timing alone, and would make the figures differ from run to run. */
static void count(Family *family, const Envelope *envelope, size_t size) {
  family->envelopes_sent++;
  if (envelope->kind == ENVELOPE_QUESTION || envelope->kind == ENVELOPE_ANSWER) return;
  counters.messages++;
  counters.bytes += size;
}

static Outgoing *assemble(const Envelope *envelope, const void *note, Span body) {
  Outgoing *outgoing = malloc(sizeof *outgoing + envelope->note_size + body.size);
  fatal_check_memory(outgoing);
  outgoing->envelope = *envelope;
  if (note) memcpy(outgoing->rest, note, envelope->note_size);
  if (body.size) memcpy(outgoing->rest + envelope->note_size, body.data, body.size);
  return outgoing;
}

void envelope_send(Family *family, int peer, const Envelope *envelope, const void *note,
                   Span body) {
  Outgoing *outgoing = assemble(envelope, note, body);
  size_t size = sizeof *envelope + envelope->note_size + body.size;
  fatal_check_mpi((envelope->flags & ENVELOPE_IS_CONFIRMED ? MPI_Issend : MPI_Isend)(
      &outgoing->envelope, (int)size, MPI_BYTE, peer, 0, family->channel, &outgoing->request));
  count(family, envelope, size);
  if (has_left(outgoing)) {
    free(outgoing);
    return;
  }
  list_append(&family->outbox, &outgoing->link);
  family->outbox_count++;
  awaited_count += (envelope->flags & ENVELOPE_IS_AWAITED) != 0;
}

/* Stops at the first send that is still pending and puts it last, so a poll costs the same with
 * thousands pending, and a slow receiver holds up nothing else. */
static void poll_outbox(Family *family) {
  for (Link *link = family->outbox.next, *next = NULL; link != &family->outbox; link = next) {
    next = link->next;
    Outgoing *outgoing = CONTAINER_OF(link, Outgoing, link);
    list_remove(link);
    if (!has_left(outgoing)) {
      list_append(&family->outbox, link);
      return;
    }
    family->outbox_count--;
    awaited_count -= (outgoing->envelope.flags & ENVELOPE_IS_AWAITED) != 0;
    progress_events++;
    free(outgoing);
  }
}

/* On MPICH 5.0 over UCX, a receive from MPI_ANY_SOURCE never ends if its message has come from
 * another host before it is posted. MPICH 4.0 is sound; those between are not trusted. */
static bool post_receive(Family *family) {
  int source = MPI_ANY_SOURCE;
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40100000
  int found = 0;
  MPI_Status status;
  fatal_check_mpi(MPI_Iprobe(source, 0, family->channel, &found, &status));
  if (!found) return false;
  source = status.MPI_SOURCE;
#endif
  fatal_check_mpi(MPI_Irecv(family->inbox, ENVELOPE_CAPACITY, MPI_BYTE, source, 0, family->channel,
                            &family->receiving));
  return true;
}

size_t envelope_poll(Family *family, int *peer) {
  poll_outbox(family);
  if (family->receiving == MPI_REQUEST_NULL && !post_receive(family)) return 0;
  int done = 0;
  MPI_Status status;
  fatal_check_mpi(MPI_Test(&family->receiving, &done, &status));
  if (!done) return 0;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  *peer = status.MPI_SOURCE;
  family->envelopes_received++;
  return (size_t)size;
}

static bool all_have_left(void *unused) {
  (void)unused;
  return awaited_count == 0;
}

void envelope_flush(void) {
  if (awaited_count) wait_until(&(Wait){.done = all_have_left});
}
