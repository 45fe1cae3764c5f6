#include "core/progress.h"

#include "core/closing.h"
#include "core/comm/scope.h"
#include "core/message.h"
#include "core/packet.h"

enum { MOST_POLLS = 4096, QUIET_POLLS = 2 };

uint64_t progress_events;

static void dispatch(Family *family, int peer, size_t size) {
  const Envelope *envelope = (const Envelope *)(void *)family->inbox;
  Comm *comm = map_get(&family->comms, envelope->context);
  switch ((EnvelopeKind)envelope->kind) {
  case ENVELOPE_MESSAGE: message_arrived(comm, arrival_new(family, peer, size)); break;
  case ENVELOPE_PACKET: packet_arrived(comm, arrival_new(family, peer, size)); break;
  case ENVELOPE_ACCEPT:
  case ENVELOPE_REFUSE: shipment_answered(family, peer, envelope); break;
  case ENVELOPE_WITHDRAWN: arrival_withdrawn(family, envelope); break;
  case ENVELOPE_QUESTION: presence_asked(family, comm, peer, envelope); return;
  case ENVELOPE_ANSWER:
    if (comm) presence_answered(comm, envelope);
    return;
  case ENVELOPE_FAILURE:
    if (comm && comm->scope) scope_fail(comm->scope);
    break;
  case ENVELOPE_FLUSH: break;
  }
  progress_events++;
}

void progress_poll(void) {
  for (Link *link = families.next, *next = NULL; link != &families; link = next) {
    next = link->next;
    Family *family = CONTAINER_OF(link, Family, link);
    int peer = 0;
    size_t size = family->size > 1 ? envelope_poll(family, &peer) : 0;
    if (size) dispatch(family, peer, size);
    if (family->closing) closing_poll(family);
  }
  stream_poll();
}

void progress_drain(void) {
  int quiet = 0;
  for (int i = 0; i < MOST_POLLS && quiet < QUIET_POLLS; i++) {
    uint64_t before = progress_events;
    progress_poll();
    quiet = progress_events == before ? quiet + 1 : 0;
  }
}
