#include "core/transport/send.h"

#include <stdlib.h>

#include "core/support/budget.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"
#include "core/transport/manifest.h"
#include "core/transport/stream.h"

typedef enum { STAGE_NONE, STAGE_HEAD, STAGE_PIECES } Stage;

typedef struct Offer {
  Link link;  /* among the messages that have not been pushed */
  Send *send; /* NULL once it is detached */
  Peer *peer;
  uint64_t number;
  const Payload *payload; /* NULL from a rank to itself */
  Payload copy;
  Stage accepted;
  Stage streamed; /* ahead of `accepted` only if it was pushed */
  Outcome outcome;
  bool is_answered;
  bool is_hurried; /* its receiver has been told to fetch it, matched or not */
  Stream stream;
} Offer;

static Link unpushed = {&unpushed, &unpushed};

static void conclude(Offer *offer) {
  map_remove(&offer->peer->channel->offers, (uint64_t)offer->stream.tag);
  list_remove(&offer->link);
  if (offer->send) {
    offer->send->outcome = offer->outcome;
    offer->send->offer = NULL;
  }
  counters.events++;
  payload_free(&offer->copy);
  free(offer);
}

static void stream_finished(Stream *stream) {
  Offer *offer = CONTAINER_OF(stream, Offer, stream);
  if (offer->outcome != OUTCOME_PENDING) conclude(offer);
}

static uint64_t unused_number(Channel *channel) {
  if (channel->offers.count >= (size_t)channel->highest_tag)
    fatal_error("more large sends are pending than this MPI has tags");
  while (map_get(&channel->offers, (uint64_t)send_tag_of(channel, channel->next_offer)))
    channel->next_offer++;
  return channel->next_offer++;
}

static Offer *new_offer(Send *send, Peer *peer, const Payload *payload) {
  Channel *channel = peer->channel;
  Offer *offer = allocate_or_abort(sizeof *offer);
  *offer =
      (Offer){.send = send, .peer = peer, .number = unused_number(channel), .payload = payload};
  offer->stream = (Stream){.handle = channel->handle,
                           .tag = send_tag_of(channel, offer->number),
                           .kind = STREAM_SEND,
                           .segment = channel->segment,
                           .is_expected = true,
                           .finished = stream_finished};
  list_clear(&offer->link);
  fatal_check_memory(map_put(&channel->offers, (uint64_t)offer->stream.tag, offer));
  send->outcome = OUTCOME_PENDING;
  return send->offer = offer;
}

static void start_rendezvous(Send *send, Envelope envelope, const void *note,
                             const Payload *payload) {
  Offer *offer = new_offer(send, send->peer, payload);
  size_t eager_limit = send->peer->channel->eager_limit;
  if (manifest_is_whole(payload, eager_limit)) offer->streamed = offer->accepted = STAGE_HEAD;
  if (envelope.kind == ENVELOPE_MESSAGE) list_append(&unpushed, &offer->link);
  Buffer body = {0};
  fatal_check_memory(buffer_append(&body, &offer->number, sizeof offer->number));
  manifest_write(payload, eager_limit, &body);
  envelope.flags |= ENVELOPE_IS_OFFER;
  send->place = outbox_send(send->peer, &envelope, note, (Span){body.data, body.size});
  buffer_free(&body);
}

void send_start(Send *send, Peer *peer, Envelope envelope, const void *note, const Payload *payload,
                unsigned mode) {
  *send = (Send){.outcome = OUTCOME_DONE, .mode = mode, .peer = peer};
  if (!payload) {
    send->place = outbox_send(peer, &envelope, note, (Span){0});
    return;
  }
  envelope.flags |= ENVELOPE_HAS_PAYLOAD;
  if (mode & SEND_SYNCHRONOUS || !manifest_not_needed(payload, peer->channel->eager_limit))
    start_rendezvous(send, envelope, note, payload);
  else
    send->place =
        outbox_send(peer, &envelope, note, (Span){payload->head.data, payload->head.size});
}

uint64_t send_offer_to_self(Send *send, Peer *self) {
  *send = (Send){.peer = self};
  return new_offer(send, self, NULL)->number;
}

/* Adds the runs of the stages after `after`, up to `last`. */
static void add_runs(Stream *stream, const Offer *offer, Stage after, Stage last) {
  const Payload *payload = offer->payload;
  int rank = offer->peer->rank;
  if (after < STAGE_HEAD && last >= STAGE_HEAD) {
    stream_add(stream, rank, (Span){payload->head.data, payload->head.size});
    stream_add(stream, rank, (Span){payload->pieces.data, payload->pieces.size});
  }
  if (after == STAGE_PIECES || last != STAGE_PIECES) return;
  for (size_t i = 0; i < payload_piece_count(payload); i++)
    stream_add(stream, rank, payload_pieces(payload)[i]);
}

static void stream_up_to(Offer *offer, Stage stage) {
  add_runs(&offer->stream, offer, offer->streamed, stage);
  if (stage > offer->streamed) offer->streamed = stage;
}

static size_t count_segments(const Offer *offer, Stage after) {
  Stream counting = {.segment = offer->stream.segment};
  add_runs(&counting, offer, after, STAGE_PIECES);
  buffer_free(&counting.runs);
  return counting.segments;
}

static void notify(const Offer *offer, EnvelopeKind kind) {
  outbox_send(offer->peer, &(Envelope){.kind = kind, .number = offer->number}, NULL, (Span){0});
}

static void ask_to_discard(const Offer *offer) {
  const Payload *payload = offer->payload;
  size_t largest = payload->head.size + payload->pieces.size;
  for (size_t i = 0; i < payload_piece_count(payload); i++)
    if (payload_pieces(payload)[i].size > largest) largest = payload_pieces(payload)[i].size;
  if (largest > offer->stream.segment) largest = offer->stream.segment;
  Envelope envelope = {.kind = ENVELOPE_DISCARD,
                       .number = offer->number,
                       .tag = (int32_t)count_segments(offer, offer->accepted),
                       .note_size = sizeof largest};
  if (envelope.tag > 0) outbox_send(offer->peer, &envelope, &largest, (Span){0});
}

static void accepted(Offer *offer, bool wants_pieces) {
  bool is_last = wants_pieces || payload_piece_count(offer->payload) == 0;
  offer->accepted = is_last ? STAGE_PIECES : STAGE_HEAD;
  if (is_last) offer->outcome = OUTCOME_DONE;
  stream_up_to(offer, offer->accepted);
}

void send_handle_answer(Peer *receiver, const Envelope *envelope, size_t size) {
  (void)size;
  Channel *channel = receiver->channel;
  Offer *offer = map_get(&channel->offers, (uint64_t)send_tag_of(channel, envelope->number));
  if (!offer || offer->number != envelope->number) return; /* it was withdrawn */
  bool refuses = envelope->kind == ENVELOPE_REFUSE;
  offer->is_answered = true;
  if (refuses || !offer->payload)
    offer->outcome = refuses ? (Outcome)envelope->tag : OUTCOME_DONE;
  else
    accepted(offer, envelope->flags & ENVELOPE_WANTS_PIECES);
  if (refuses && offer->streamed > offer->accepted) ask_to_discard(offer);
  if (offer->stream.segments > 0)
    stream_start(&offer->stream);
  else
    stream_finished(&offer->stream);
}

bool send_is_unanswered(const Send *send) {
  return send->offer && !send->offer->is_answered;
}

void send_withdraw(Send *send) {
  if (!send_is_unanswered(send) || send->offer->stream.is_pushed) return;
  Offer *offer = send->offer;
  offer->outcome = OUTCOME_WITHDRAWN;
  notify(offer, ENVELOPE_WITHDRAW);
  conclude(offer);
}

bool send_detach(Send *send) {
  Offer *offer = send->offer;
  if (!offer) return true;
  if (offer->stream.segments > 0) {
    if (!offer->is_answered && !offer->is_hurried) notify(offer, ENVELOPE_HURRY);
    offer->is_hurried = true;
    return false;
  }
  if (offer->payload) {
    fatal_check_memory(payload_clone(&offer->copy, offer->payload));
    offer->payload = &offer->copy;
  }
  offer->send = NULL;
  send->offer = NULL;
  return true;
}

void send_push_offers(void) {
  while (!list_is_empty(&unpushed)) {
    Offer *offer = CONTAINER_OF(unpushed.next, Offer, link);
    if (offer->outcome == OUTCOME_PENDING || offer->outcome == OUTCOME_DONE) {
      if (!budget_has_room(BUDGET_OPEN_ENDED, count_segments(offer, STAGE_NONE))) return;
      stream_up_to(offer, STAGE_PIECES);
      if (offer->stream.segments > 0) stream_push(&offer->stream);
    }
    list_remove(&offer->link);
  }
}
