#include "core/transport/progress.h"

#include "core/support/counters.h"
#include "core/support/fatal.h"
#include "core/support/quirks.h"
#include "core/transport/closing.h"
#include "core/transport/flow.h"
#include "core/transport/message.h"
#include "core/transport/stream.h"

enum { MOST_POLLS = 4096, QUIET_POLLS = 2 };

static Link handlers = {&handlers, &handlers};
static uint64_t events_reacted_to;
static bool is_reacting;

void progress_add_handler(ProgressHandler *handler) {
  if (!handler->link.next) list_append(&handlers, &handler->link);
}

static bool post_receive(Channel *channel) {
  int source = MPI_ANY_SOURCE;
  if (QUIRK_WILDCARD_CAN_HANG) {
    int found = 0;
    MPI_Status status;
    fatal_check_mpi(MPI_Iprobe(source, 0, channel->handle, &found, &status));
    if (!found) return false;
    source = status.MPI_SOURCE;
  }
  if (!channel->inbox) channel->inbox = allocate_or_abort(ENVELOPE_CAPACITY);
  fatal_check_mpi(MPI_Irecv(channel->inbox, ENVELOPE_CAPACITY, MPI_BYTE, source, 0, channel->handle,
                            &channel->receiving));
  return true;
}

/* One posted receive takes in all envelopes, which keeps those from each rank in order. */
static void poll_inbox(Channel *channel) {
  if (channel->receiving == MPI_REQUEST_NULL && !post_receive(channel)) return;
  int done = 0;
  MPI_Status status;
  fatal_check_mpi(MPI_Test(&channel->receiving, &done, &status));
  if (!done) return;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  const Envelope *envelope = (const Envelope *)(void *)channel->inbox;
  Peer *sender = channel_peer(channel, status.MPI_SOURCE);
  channel->envelopes_received++;
  if (envelope_is_traffic(envelope)) {
    sender->balance--;
    counters.events++;
  }
  envelope_handlers[envelope->kind](sender, envelope, (size_t)size);
}

void progress_react(void) {
  if (is_reacting) return;
  is_reacting = true;
  events_reacted_to = counters.events;
  for (Link *link = handlers.next; link != &handlers; link = link->next) {
    const ProgressHandler *handler = CONTAINER_OF(link, ProgressHandler, link);
    if (handler->react) handler->react();
  }
  is_reacting = false;
}

bool progress_is_reacting(void) {
  return is_reacting;
}

bool progress_is_settled(void) {
  return counters.events == events_reacted_to;
}

void progress_poll(void) {
  outbox_poll();
  for (Link *link = channels.next, *next = NULL; link != &channels; link = next) {
    next = link->next;
    Channel *channel = CONTAINER_OF(link, Channel, link);
    if (channel->size > 1) poll_inbox(channel);
    if (channel->closing) closing_poll(channel);
  }
  stream_poll();
  if (counters.events != events_reacted_to) progress_react();
}

void progress_drain(void) {
  int quiet = 0;
  for (int i = 0; i < MOST_POLLS && quiet < QUIET_POLLS; i++) {
    uint64_t before = counters.events;
    progress_poll();
    quiet = counters.events == before ? quiet + 1 : 0;
  }
}

void progress_idle(bool wants_message) {
  if (wants_message) {
    flow_yield();
    message_fetch_hurried();
  }
  for (Link *link = handlers.next; link != &handlers; link = link->next) {
    const ProgressHandler *handler = CONTAINER_OF(link, ProgressHandler, link);
    if (handler->idle) handler->idle();
  }
}

void progress_push(void) {
  message_fetch_hurried();
  message_push_fetches();
  send_push_offers();
  outbox_push();
}
