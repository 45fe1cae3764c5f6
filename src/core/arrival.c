#include "core/arrival.h"

#include <stdlib.h>
#include <string.h>

#include "core/manifest.h"
#include "core/support/fatal.h"
#include "core/transport/wait.h"

typedef struct Fetch {
  Stream stream;
  Arrival *arrival;
  const Parcel *landing;
} Fetch;

static unsigned char *body_of(Arrival *arrival) {
  return arrival->note + arrival->envelope.note_size;
}

Arrival *arrival_new(Family *family, int peer, size_t size) {
  Arrival *arrival = malloc(offsetof(Arrival, envelope) + size);
  fatal_check_memory(arrival);
  memcpy((char *)arrival + offsetof(Arrival, envelope), family->inbox, size);
  arrival->family = family;
  arrival->peer = peer;
  arrival->fetch = NULL;
  bool is_offer = arrival->envelope.flags & ENVELOPE_IS_OFFER;
  size_t body_size = size - sizeof(Envelope) - arrival->envelope.note_size;
  arrival->outcome = is_offer ? OUTCOME_PENDING : OUTCOME_DONE;
  arrival->parcel = is_offer ? (Parcel){0} : parcel_view(body_of(arrival), body_size);
  return arrival;
}

Arrival *arrival_from_self(Family *family, const Envelope *envelope, const Parcel *parcel) {
  Arrival *arrival = allocate_or_abort(sizeof *arrival);
  arrival->family = family;
  arrival->peer = family->rank;
  arrival->envelope = *envelope;
  arrival->outcome = parcel_clone(&arrival->parcel, parcel) ? OUTCOME_DONE : OUTCOME_NO_MEMORY;
  return arrival;
}

static void reply(Arrival *arrival, Envelope envelope) {
  memcpy(&envelope.number, body_of(arrival), sizeof envelope.number);
  envelope_send(arrival->family, arrival->peer, &envelope, NULL, (Span){0});
}

static void conclude(Arrival *arrival, Outcome outcome) {
  if (arrival->fetch) map_remove(&arrival->family->fetches, (uint64_t)arrival->fetch->stream.tag);
  free(arrival->fetch);
  arrival->fetch = NULL;
  arrival->outcome = outcome;
}

static void refuse(Arrival *arrival, Outcome reason) {
  reply(arrival, (Envelope){.kind = ENVELOPE_REFUSE, .tag = (int32_t)reason});
  conclude(arrival, reason);
}

static void accept(Fetch *fetch, uint16_t flags, void (*finished)(Stream *)) {
  fetch->stream.finished = finished;
  stream_start(&fetch->stream);
  reply(fetch->arrival,
        (Envelope){.kind = ENVELOPE_ACCEPT, .tag = fetch->stream.tag, .flags = flags});
}

static void pieces_received(Stream *stream) {
  conclude(CONTAINER_OF(stream, Fetch, stream)->arrival, OUTCOME_DONE);
}

static void head_received(Stream *stream) {
  Fetch *fetch = CONTAINER_OF(stream, Fetch, stream);
  Arrival *arrival = fetch->arrival;
  size_t count = parcel_piece_count(&arrival->parcel);
  if (count == 0) {
    conclude(arrival, OUTCOME_DONE);
  } else if (!manifest_place_pieces(&arrival->parcel, fetch->landing)) {
    refuse(arrival, OUTCOME_NO_MEMORY);
  } else {
    for (size_t i = 0; i < count; i++)
      stream_add(stream, arrival->peer, parcel_pieces(&arrival->parcel)[i]);
    accept(fetch, ENVELOPE_WANTS_PIECES, pieces_received);
  }
}

/* Tag 0 belongs to the envelopes. */
static int next_ticket(Family *family) {
  do family->last_ticket = family->last_ticket % family->highest_tag + 1;
  while (map_get(&family->fetches, (uint64_t)family->last_ticket));
  return family->last_ticket;
}

static Fetch *new_fetch(Arrival *arrival, const Parcel *landing) {
  Family *family = arrival->family;
  Fetch *fetch = allocate_or_abort(sizeof *fetch);
  fetch->stream =
      (Stream){.channel = family->channel, .tag = next_ticket(family), .segment = family->segment};
  fetch->arrival = arrival;
  fetch->landing = landing;
  fatal_check_memory(map_put(&family->fetches, (uint64_t)fetch->stream.tag, arrival));
  return fetch;
}

void arrival_fetch(Arrival *arrival, const Parcel *landing) {
  if (arrival->outcome != OUTCOME_PENDING) return;
  Parcel *parcel = &arrival->parcel;
  size_t ride_limit = arrival->family->ride_limit;
  if (!manifest_read(body_of(arrival) + sizeof(uint64_t), ride_limit, parcel)) {
    refuse(arrival, OUTCOME_NO_MEMORY);
    return;
  }
  Fetch *fetch = arrival->fetch = new_fetch(arrival, landing);
  if (manifest_is_whole(parcel, ride_limit)) {
    head_received(&fetch->stream);
    return;
  }
  stream_add(&fetch->stream, arrival->peer, (Span){parcel->head.data, parcel->head.size});
  stream_add(&fetch->stream, arrival->peer, (Span){parcel->pieces.data, parcel->pieces.size});
  accept(fetch, 0, head_received);
}

static bool is_settled(void *context) {
  return !((Arrival *)context)->fetch;
}

void arrival_wait(Arrival *arrival) {
  if (arrival->fetch) wait_until(&(Wait){.done = is_settled, .context = arrival});
}

void arrival_free(Arrival *arrival, Outcome reason) {
  if (!arrival) return;
  if (arrival->outcome == OUTCOME_PENDING) refuse(arrival, reason);
  parcel_free(&arrival->parcel);
  free(arrival);
}

void arrival_withdrawn(Family *family, const Envelope *envelope) {
  Arrival *arrival = map_get(&family->fetches, (uint64_t)envelope->tag);
  stream_cancel(&arrival->fetch->stream);
  conclude(arrival, OUTCOME_WITHDRAWN);
}
