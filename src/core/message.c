#include "core/message.h"

#include "core/comm/scope.h"
#include "core/progress.h"
#include "core/transport/wait.h"

/* MPICH aborts once some 260,000 requests exist. */
enum { FULL_OUTBOX = 1 << 16 };

static void begin(Message *message, Comm *comm, MessageState state, int partner, int tag) {
  comm_retain(comm);
  message->comm = comm;
  message->state = state;
  message->posting.source = partner;
  message->posting.tag = tag;
  message->date = comm->family->next_context;
  message->arrival = NULL;
}

static bool outbox_has_room(void *context) {
  return ((Family *)context)->outbox_count < FULL_OUTBOX;
}

void message_send(Message *message, Comm *comm, int destination, int tag, bool blocking) {
  Family *family = comm->family;
  begin(message, comm, MESSAGE_SENDING, destination, tag);
  Envelope envelope = {.kind = ENVELOPE_MESSAGE,
                       .flags = blocking ? ENVELOPE_IS_AWAITED : 0,
                       .context = comm->context,
                       .number = message->date,
                       .source = comm->rank,
                       .tag = tag};
  if (destination == comm->rank) {
    message_arrived(comm, arrival_from_self(family, &envelope, &message->parcel));
    message->shipment.outcome = OUTCOME_DONE;
    return;
  }
  wait_until(&(Wait){.done = outbox_has_room, .context = family});
  int peer = comm_peer(comm, destination);
  scope_note_message(comm, peer);
  shipment_start(&message->shipment, family, peer, envelope, NULL, &message->parcel);
}

static void match(Message *message, Arrival *arrival) {
  message->state = MESSAGE_MATCHED;
  message->arrival = arrival;
  arrival_fetch(arrival, &message->parcel);
}

void message_receive(Message *message, Comm *comm, int source, int tag) {
  begin(message, comm, MESSAGE_POSTED, source, tag);
  Arrival *arrival = mailbox_find_arrival(&comm->mailbox, source, tag);
  if (!arrival) {
    mailbox_post(&comm->mailbox, &message->posting);
    return;
  }
  mailbox_take(&comm->mailbox, arrival);
  match(message, arrival);
}

void message_arrived(Comm *comm, Arrival *arrival) {
  const Envelope *envelope = &arrival->envelope;
  Posting *posting =
      comm ? mailbox_find_posting(&comm->mailbox, envelope->source, envelope->tag) : NULL;
  if (posting) {
    mailbox_unpost(&comm->mailbox, posting);
    match(CONTAINER_OF(posting, Message, posting), arrival);
  } else if (comm && !comm->closed) {
    mailbox_keep(&comm->mailbox, arrival);
  } else {
    arrival_free(arrival, comm_refusal(arrival->family));
  }
}

bool message_is_done(const Message *message) {
  if (message->state == MESSAGE_SENDING) return message->shipment.outcome != OUTCOME_PENDING;
  if (message->state == MESSAGE_MATCHED) return message->arrival->outcome != OUTCOME_PENDING;
  return message->state == MESSAGE_CANCELLED;
}

static bool is_out_of_reach(Comm *comm, int partner, Absence *absence) {
  return scope_is_doomed(comm, absence) || presence_is_gone(comm, partner, absence);
}

/* Bytes that are on the move run their course. And a rank that has freed the communicator may yet
 * have a receive posted on it; if not, it refuses the offer. */
bool message_is_hopeless(Message *message, Absence *absence) {
  bool sending = message->state == MESSAGE_SENDING;
  if (message_is_done(message) || message->state == MESSAGE_MATCHED) return false;
  if (sending && message->shipment.is_accepted) return false;
  return is_out_of_reach(message->comm, message->posting.source, absence) &&
         !(sending && absence->reason == REASON_FREED);
}

typedef struct {
  Message *message;
  Absence *absence;
} MessageWait;

static bool wait_is_over(void *context) {
  return message_is_done(((MessageWait *)context)->message);
}

static bool wait_is_hopeless(void *context) {
  MessageWait *wait = context;
  return message_is_hopeless(wait->message, wait->absence);
}

bool message_wait(Message *message, Absence *absence) {
  MessageWait wait = {message, absence};
  return wait_until(&(Wait){.done = wait_is_over, .hopeless = wait_is_hopeless, .context = &wait});
}

typedef struct {
  Comm *comm;
  int source;
  int tag;
  Absence *absence;
  Arrival *found;
} Probe;

static bool probe_is_over(void *context) {
  Probe *probe = context;
  probe->found = mailbox_find_arrival(&probe->comm->mailbox, probe->source, probe->tag);
  return probe->found;
}

static bool probe_is_hopeless(void *context) {
  Probe *probe = context;
  return is_out_of_reach(probe->comm, probe->source, probe->absence);
}

const Envelope *message_probe(Comm *comm, int source, int tag, Absence *absence) {
  Probe probe = {comm, source, tag, absence, NULL};
  wait_until(&(Wait){.done = probe_is_over, .hopeless = probe_is_hopeless, .context = &probe});
  return probe.found ? &probe.found->envelope : NULL;
}

bool message_cancel(Message *message) {
  if (message->state != MESSAGE_POSTED) return false;
  mailbox_unpost(&message->comm->mailbox, &message->posting);
  message->state = MESSAGE_CANCELLED;
  progress_events++;
  return true;
}

void message_cancel_since(Comm *comm, uint64_t since) {
  Buffer list = {0};
  mailbox_list_postings(&comm->mailbox, &list);
  void **postings = (void **)(void *)list.data;
  for (size_t i = 0; i < list.size / sizeof(void *); i++) {
    Message *message = CONTAINER_OF(postings[i], Message, posting);
    if (message->date >= since) message_cancel(message);
  }
  buffer_free(&list);
}

void message_give_up(Message *message) {
  if (!message->comm || message->state != MESSAGE_SENDING || message_is_done(message)) return;
  if (!message->shipment.is_accepted) shipment_withdraw(&message->shipment);
}

void message_release(Message *message) {
  if (message->comm) {
    message_cancel(message);
    if (message->state == MESSAGE_SENDING) shipment_orphan(&message->shipment);
    if (message->arrival) arrival_wait(message->arrival);
    arrival_free(message->arrival, OUTCOME_DROPPED);
    comm_release(message->comm);
    message->comm = NULL;
  }
  parcel_free(&message->parcel);
}
