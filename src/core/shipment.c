#include "core/shipment.h"

#include <stdlib.h>

#include "core/manifest.h"
#include "core/support/fatal.h"
#include "core/transport/wait.h"

typedef struct {
  Shipment shipment;
  Parcel parcel;
} Orphan;

static void conclude(Shipment *shipment, Outcome outcome) {
  map_remove(&shipment->family->offers, shipment->offer);
  shipment->outcome = outcome;
  if (!shipment->is_orphan) return;
  Orphan *orphan = CONTAINER_OF(shipment, Orphan, shipment);
  parcel_free(&orphan->parcel);
  free(orphan);
}

static void stage_sent(Stream *stream) {
  Shipment *shipment = CONTAINER_OF(stream, Shipment, stream);
  if (shipment->is_last_stage) conclude(shipment, OUTCOME_DONE);
}

static void offer(Shipment *shipment, int peer, Envelope envelope, const void *note) {
  Family *family = shipment->family;
  shipment->offer = family->next_offer++;
  fatal_check_memory(map_put(&family->offers, shipment->offer, shipment));
  Buffer body = {0};
  fatal_check_memory(buffer_append(&body, &shipment->offer, sizeof shipment->offer));
  manifest_write(shipment->parcel, family->ride_limit, &body);
  envelope.flags |= ENVELOPE_IS_OFFER;
  envelope_send(family, peer, &envelope, note, (Span){body.data, body.size});
  buffer_free(&body);
}

void shipment_start(Shipment *shipment, Family *family, int peer, Envelope envelope,
                    const void *note, const Parcel *parcel) {
  if (parcel) envelope.flags |= ENVELOPE_HAS_VALUE;
  if (parcel && !manifest_not_needed(parcel, family->ride_limit)) {
    *shipment = (Shipment){.outcome = OUTCOME_PENDING, .family = family, .parcel = parcel};
    offer(shipment, peer, envelope, note);
    return;
  }
  Span body = parcel ? (Span){parcel->head.data, parcel->head.size} : (Span){0};
  envelope_send(family, peer, &envelope, note, body);
  shipment->outcome = OUTCOME_DONE;
}

static bool is_resting(void *context) {
  return !((Shipment *)context)->stream.active;
}

static void add_stage(Shipment *shipment, int peer, bool pieces) {
  const Parcel *parcel = shipment->parcel;
  shipment->is_accepted = true;
  shipment->is_last_stage = pieces || parcel_piece_count(parcel) == 0;
  if (!pieces) {
    stream_add(&shipment->stream, peer, (Span){parcel->head.data, parcel->head.size});
    stream_add(&shipment->stream, peer, (Span){parcel->pieces.data, parcel->pieces.size});
    return;
  }
  for (size_t i = 0; i < parcel_piece_count(parcel); i++)
    stream_add(&shipment->stream, peer, parcel_pieces(parcel)[i]);
}

static void send_stage(Shipment *shipment, int peer, const Envelope *acceptance) {
  shipment->stream = (Stream){.channel = shipment->family->channel,
                              .tag = acceptance->tag,
                              .sending = true,
                              .segment = shipment->family->segment,
                              .finished = stage_sent};
  add_stage(shipment, peer, acceptance->flags & ENVELOPE_WANTS_PIECES);
  stream_start(&shipment->stream);
}

void shipment_answered(Family *family, int peer, const Envelope *envelope) {
  Shipment *shipment = map_get(&family->offers, envelope->number);
  if (!shipment) {
    Envelope reply = {.kind = ENVELOPE_WITHDRAWN, .tag = envelope->tag};
    if (envelope->kind == ENVELOPE_ACCEPT) envelope_send(family, peer, &reply, NULL, (Span){0});
    return;
  }
  /* The receiver has the whole head by now, but MPI may not have said so here yet. */
  while (shipment->stream.active) stream_poll();
  if (envelope->kind == ENVELOPE_ACCEPT)
    send_stage(shipment, peer, envelope);
  else
    conclude(shipment, (Outcome)envelope->tag);
}

void shipment_withdraw(Shipment *shipment) {
  conclude(shipment, OUTCOME_WITHDRAWN);
}

void shipment_orphan(Shipment *shipment) {
  if (shipment->outcome != OUTCOME_PENDING) return;
  wait_until(&(Wait){.done = is_resting, .context = shipment});
  if (shipment->outcome != OUTCOME_PENDING) return;
  Orphan *orphan = allocate_or_abort(sizeof *orphan);
  fatal_check_memory(parcel_clone(&orphan->parcel, shipment->parcel));
  orphan->shipment = *shipment;
  orphan->shipment.parcel = &orphan->parcel;
  orphan->shipment.is_orphan = true;
  map_put(&shipment->family->offers, shipment->offer, &orphan->shipment);
  shipment->outcome = OUTCOME_DONE;
}
