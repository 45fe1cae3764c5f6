#include "core/transport/message.h"

#include <stdlib.h>
#include <string.h>

#include "core/support/budget.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"
#include "core/transport/manifest.h"
#include "core/transport/spare.h"
#include "core/transport/stream.h"

/* More from one sender wait for their turn. That bounds MPI's requests, the time that it takes to
 * search them, and the memory set aside for payloads that are not yet moving. */
enum { MOST_FETCHES = 32 };

typedef struct Fetch {
  Link link; /* while it waits for its turn */
  Stream stream;
  Message *message;
  const Payload *landing;
  bool is_unwanted; /* the message is to be freed at the end */
} Fetch;

static size_t deferred_count;
static Spare spare;

static unsigned char *body_of(Message *message) {
  return message->note + message->envelope.note_size;
}

static uint64_t offer_of(Message *message) {
  uint64_t number = 0;
  memcpy(&number, body_of(message), sizeof number);
  return number;
}

static uint64_t key_of(const Peer *sender, uint64_t offer) {
  return (uint64_t)sender->rank << 32 | (uint32_t)offer;
}

static void note_offer(Message *message) {
  Peer *sender = message->sender;
  message->is_on_offer = true;
  fatal_check_memory(
      map_put(&sender->channel->offered, key_of(sender, offer_of(message)), message));
}

Message *message_new(Peer *sender, const Envelope *envelope, size_t size) {
  uint32_t capacity = (uint32_t)(offsetof(Message, envelope) + size);
  Message *message = spare_take(&spare, &capacity);
  message->capacity = capacity;
  memcpy((char *)message + offsetof(Message, envelope), envelope, size);
  message->taker = NULL;
  message->sender = sender;
  message->fetch = NULL;
  message->is_on_offer = false;
  message->size = (uint32_t)size;
  if (envelope->flags & ENVELOPE_IS_OFFER) {
    message->outcome = OUTCOME_PENDING;
    message->payload = (Payload){0};
    note_offer(message);
  } else {
    message->outcome = OUTCOME_DONE;
    message->payload =
        payload_view(body_of(message), size - sizeof *envelope - envelope->note_size);
  }
  return message;
}

Message *message_from_self(Peer *self, Envelope envelope, const Payload *payload,
                           Send *synchronous) {
  Message *message = allocate_or_abort(sizeof *message + sizeof(uint64_t));
  message->capacity = sizeof *message + sizeof(uint64_t);
  message->sender = self;
  message->envelope = envelope;
  message->outcome = payload_clone(&message->payload, payload) ? OUTCOME_DONE : OUTCOME_NO_MEMORY;
  if (synchronous) {
    uint64_t offer = send_offer_to_self(synchronous, self);
    memcpy(body_of(message), &offer, sizeof offer);
    note_offer(message);
  }
  return message;
}

static void answer(Message *message, Envelope envelope) {
  envelope.number = offer_of(message);
  outbox_send(message->sender, &envelope, NULL, (Span){0});
}

static void forget_offer(Message *message) {
  Peer *sender = message->sender;
  message->is_on_offer = false;
  map_remove(&sender->channel->offered, key_of(sender, offer_of(message)));
}

static void conclude(Message *message, Outcome outcome) {
  forget_offer(message);
  message->outcome = outcome;
  counters.events++;
  Fetch *fetch = message->fetch;
  if (!fetch) return;
  message->fetch = NULL;
  if (list_is_empty(&fetch->link))
    message->sender->active_fetches--;
  else
    deferred_count--;
  list_remove(&fetch->link);
  if (fetch->is_unwanted) {
    payload_free(&message->payload);
    free(message);
  }
  free(fetch);
}

static void refuse(Message *message, Outcome reason) {
  answer(message, (Envelope){.kind = ENVELOPE_REFUSE, .tag = (int32_t)reason});
  conclude(message, reason);
}

static void accept(Fetch *fetch, unsigned flags, void (*finished)(Stream *)) {
  fetch->stream.finished = finished;
  stream_start(&fetch->stream);
  answer(fetch->message, (Envelope){.kind = ENVELOPE_ACCEPT, .flags = flags});
}

static void start_deferred(Peer *sender, int most);

static void pieces_received(Stream *stream) {
  Message *message = CONTAINER_OF(stream, Fetch, stream)->message;
  Peer *sender = message->sender;
  conclude(message, OUTCOME_DONE);
  start_deferred(sender, MOST_FETCHES);
}

static void fetch_pieces(Fetch *fetch) {
  Message *message = fetch->message;
  Payload *payload = &message->payload;
  if (!manifest_place_pieces(payload, fetch->landing)) {
    refuse(message, OUTCOME_NO_MEMORY);
    return;
  }
  for (size_t i = 0; i < payload_piece_count(payload); i++) {
    stream_add(&fetch->stream, message->sender->rank, payload_pieces(payload)[i]);
    counters.bytes_received += payload_pieces(payload)[i].size;
  }
  accept(fetch, ENVELOPE_WANTS_PIECES, pieces_received);
}

static void head_received(Stream *stream) {
  Fetch *fetch = CONTAINER_OF(stream, Fetch, stream);
  Peer *sender = fetch->message->sender;
  if (payload_piece_count(&fetch->message->payload) == 0)
    conclude(fetch->message, OUTCOME_DONE);
  else
    fetch_pieces(fetch);
  start_deferred(sender, MOST_FETCHES);
}

static void start(Fetch *fetch) {
  Message *message = fetch->message;
  Payload *payload = &message->payload;
  Peer *sender = message->sender;
  size_t eager_limit = sender->channel->eager_limit;
  if (!manifest_read(body_of(message) + sizeof(uint64_t), eager_limit, payload)) {
    refuse(message, OUTCOME_NO_MEMORY);
  } else if (manifest_is_whole(payload, eager_limit)) {
    fetch_pieces(fetch);
  } else {
    stream_add(&fetch->stream, sender->rank, (Span){payload->head.data, payload->head.size});
    stream_add(&fetch->stream, sender->rank, (Span){payload->pieces.data, payload->pieces.size});
    counters.bytes_received += payload->head.size;
    accept(fetch, 0, head_received);
  }
}

static void start_deferred(Peer *sender, int most) {
  while (!list_is_empty(&sender->deferred_fetches) && sender->active_fetches < most &&
         (sender->active_fetches == 0 || budget_has_room(BUDGET_RECEIVES, 1))) {
    Fetch *fetch = CONTAINER_OF(list_pop(&sender->deferred_fetches), Fetch, link);
    deferred_count--;
    sender->active_fetches++;
    start(fetch);
  }
}

void message_fetch(Message *message, const Payload *landing) {
  if (!message->is_on_offer || message->fetch) return;
  Peer *sender = message->sender;
  Channel *channel = sender->channel;
  if (sender->rank == channel->rank) {
    answer(message, (Envelope){.kind = ENVELOPE_ACCEPT});
    forget_offer(message);
    return;
  }
  Fetch *fetch = message->fetch = allocate_or_abort(sizeof *fetch);
  *fetch = (Fetch){.message = message, .landing = landing};
  fetch->stream = (Stream){.handle = channel->handle,
                           .tag = send_tag_of(channel, offer_of(message)),
                           .kind = STREAM_RECEIVE,
                           .segment = channel->segment};
  list_append(&sender->deferred_fetches, &fetch->link);
  deferred_count++;
  start_deferred(sender, MOST_FETCHES);
}

void message_push_fetches(void) {
  for (Link *link = channels.next; deferred_count > 0 && link != &channels; link = link->next) {
    const Channel *channel = CONTAINER_OF(link, Channel, link);
    for (int rank = 0; rank < channel->size; rank++)
      if (channel->peers[rank]) start_deferred(channel->peers[rank], BUDGET_SHARE);
  }
}

void message_free(Message *message, Outcome reason) {
  if (!message) return;
  if (message->fetch) {
    message->fetch->is_unwanted = true;
    return;
  }
  if (message->is_on_offer) refuse(message, reason);
  payload_free(&message->payload);
  spare_give(&spare, message, message->capacity);
}

static Message *find_offered(const Peer *sender, const Envelope *envelope) {
  return map_get(&sender->channel->offered, key_of(sender, envelope->number));
}

Message *message_withdraw(Peer *sender, const Envelope *envelope) {
  Message *message = find_offered(sender, envelope);
  if (!message) return NULL;
  Message *kept = message->fetch && message->fetch->is_unwanted ? NULL : message;
  if (message->fetch) stream_cancel(&message->fetch->stream);
  conclude(message, OUTCOME_WITHDRAWN);
  start_deferred(sender, MOST_FETCHES);
  return kept; /* NOLINT(clang-analyzer-unix.Malloc): only an unwanted one is freed */
}

void message_handle_hurry(Peer *sender, const Envelope *envelope, size_t size) {
  (void)size;
  uint64_t key = key_of(sender, envelope->number);
  fatal_check_memory(buffer_append(&sender->channel->hurried, &key, sizeof key));
}

void message_fetch_hurried(void) {
  for (Link *link = channels.next; link != &channels; link = link->next) {
    Channel *channel = CONTAINER_OF(link, Channel, link);
    const uint64_t *keys = (void *)channel->hurried.data;
    for (size_t i = 0; i < channel->hurried.size / sizeof *keys; i++) {
      Message *message = map_get(&channel->offered, keys[i]);
      if (message) message_fetch(message, NULL);
    }
    channel->hurried.size = 0;
  }
}

/* Segments that were pushed and then refused. They go into the same memory, one after the other. */
typedef struct {
  Stream stream;
  Peer *sender;
  Span scratch;
  int left;
} Discard;

static void discard_next(Stream *stream) {
  Discard *discard = CONTAINER_OF(stream, Discard, stream);
  if (discard->left-- > 0) {
    stream_add(stream, discard->sender->rank, discard->scratch);
    stream_start(stream);
    return;
  }
  discard->sender->channel->discards--;
  free(discard->scratch.data);
  free(discard);
}

void message_handle_discard(Peer *sender, const Envelope *envelope, size_t size) {
  (void)size;
  Channel *channel = sender->channel;
  Discard *discard = allocate_or_abort(sizeof *discard);
  *discard = (Discard){.sender = sender, .left = envelope->tag};
  memcpy(&discard->scratch.size, envelope + 1, sizeof(size_t));
  discard->scratch.data = allocate_or_abort(discard->scratch.size);
  discard->stream = (Stream){.handle = channel->handle,
                             .tag = send_tag_of(channel, envelope->number),
                             .kind = STREAM_RECEIVE,
                             .segment = channel->segment,
                             .finished = discard_next};
  channel->discards++;
  discard_next(&discard->stream);
}
