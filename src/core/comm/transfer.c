#include "core/comm/transfer.h"

#include "core/comm/presence.h"
#include "core/support/counters.h"
#include "core/transport/flow.h"
#include "core/transport/wait.h"

enum { MOST_UNSENT = 1 << 16 };

static Transfer *transfer_of(Operation *operation) {
  return CONTAINER_OF(operation, Transfer, operation);
}

static void begin(Transfer *transfer, Comm *comm, TransferState state, int partner, int tag) {
  comm_retain(comm);
  transfer->comm = comm;
  transfer->state = state;
  transfer->posting.source = partner;
  transfer->posting.tag = tag;
  transfer->date = comm->channel->next_context;
}

static void match(Transfer *transfer, Message *message) {
  transfer->state = TRANSFER_MATCHED;
  transfer->message = message;
  message->taker = transfer;
  mailbox_consume(message);
  message_fetch(message, &transfer->payload);
}

/* `comm` is NULL if it is unknown here. */
static void deliver(Comm *comm, Message *message) {
  const Envelope *envelope = &message->envelope;
  Posting *posting =
      comm ? mailbox_find_posting(&comm->mailbox, envelope->source, envelope->tag) : NULL;
  if (posting) {
    mailbox_unpost(&comm->mailbox, posting);
    match(CONTAINER_OF(posting, Transfer, posting), message);
  } else if (comm && !comm->closed) {
    mailbox_keep(&comm->mailbox, message);
  } else {
    mailbox_consume(message);
    message_free(message, comm_refusal(message->sender->channel));
  }
}

void transfer_handle_message(Peer *sender, const Envelope *envelope, size_t size) {
  Comm *comm = comm_find(sender, envelope);
  Message *message = message_new(sender, envelope, size);
  if (comm) message->order = mailbox_next_order(&comm->mailbox);
  counters.bytes_received += size;
  message->arrival = flow_arrived(sender, size);
  deliver(comm, message);
}

void transfer_send(Transfer *transfer, Comm *comm, int destination, int tag, unsigned mode) {
  begin(transfer, comm, TRANSFER_SENDING, destination, tag);
  Peer *peer = comm_peer(comm, destination);
  Envelope envelope = {.kind = ENVELOPE_MESSAGE,
                       .context = comm->context,
                       .number = transfer->date,
                       .source = comm->rank,
                       .tag = tag};
  if (destination != comm->rank) {
    if (scope_innermost) scope_note_message(comm, peer);
    send_start(&transfer->send, peer, envelope, NULL, &transfer->payload, mode);
    return;
  }
  transfer->send.outcome = OUTCOME_DONE;
  Send *synchronous = mode & SEND_SYNCHRONOUS ? &transfer->send : NULL;
  Message *message = message_from_self(peer, envelope, &transfer->payload, synchronous);
  message->order = mailbox_next_order(&comm->mailbox);
  counters.bytes_received += payload_size(&transfer->payload);
  deliver(comm, message);
}

static void post(Transfer *transfer) {
  Mailbox *mailbox = &transfer->comm->mailbox;
  Message *message = mailbox_find_message(mailbox, transfer->posting.source, transfer->posting.tag);
  if (message) {
    mailbox_take(mailbox, message);
    match(transfer, message);
  } else {
    transfer->state = TRANSFER_POSTED;
    mailbox_post(mailbox, &transfer->posting);
  }
}

void transfer_receive(Transfer *transfer, Comm *comm, int source, int tag) {
  begin(transfer, comm, TRANSFER_POSTED, source, tag);
  transfer->posting.order = mailbox_next_order(&comm->mailbox);
  post(transfer);
}

/* A receive that had matched the offer waits on, in its old place. */
void transfer_handle_withdrawal(Peer *sender, const Envelope *envelope, size_t size) {
  (void)size;
  Message *message = message_withdraw(sender, envelope);
  if (!message || message->envelope.kind != ENVELOPE_MESSAGE) return;
  Transfer *taker = message->taker;
  if (!taker) mailbox_take(&comm_find(sender, &message->envelope)->mailbox, message);
  mailbox_consume(message);
  message_free(message, OUTCOME_WITHDRAWN);
  if (!taker) return;
  taker->message = NULL;
  post(taker);
}

void transfer_probe(Transfer *transfer, Comm *comm, int source, int tag) {
  begin(transfer, comm, TRANSFER_PROBING, source, tag);
}

const Message *transfer_peek(const Transfer *transfer) {
  const Posting *posting = &transfer->posting;
  return mailbox_find_message(&transfer->comm->mailbox, posting->source, posting->tag);
}

static bool is_done(Operation *operation) {
  const Transfer *transfer = transfer_of(operation);
  switch (transfer->state) {
  case TRANSFER_POSTED: return false;
  case TRANSFER_MATCHED: return transfer->message->outcome != OUTCOME_PENDING;
  case TRANSFER_SENDING: return send_is_done(&transfer->send);
  case TRANSFER_PROBING: return transfer_peek(transfer);
  default: return true;
  }
}

/* Once it has matched, it runs its course. */
static bool needs_match(const Transfer *transfer) {
  if (transfer->state == TRANSFER_SENDING) return send_is_unanswered(&transfer->send);
  return transfer->state == TRANSFER_POSTED || transfer->state == TRANSFER_PROBING;
}

/* A rank that has freed the communicator may yet have a receive posted on it; if not, it refuses
 * the offer. */
static bool is_hopeless(Operation *operation, Absence *absence) {
  Transfer *transfer = transfer_of(operation);
  if (!needs_match(transfer)) return false;
  if (scope_is_doomed(transfer->comm, absence)) return true;
  return presence_is_gone(transfer->comm, transfer->posting.source, absence) &&
         !(transfer->state == TRANSFER_SENDING && absence->reason == REASON_FREED);
}

static bool add_partners(Operation *operation, Partners *partners) {
  const Transfer *transfer = transfer_of(operation);
  const Comm *comm = transfer->comm;
  int partner = transfer->posting.source;
  if (!needs_match(transfer)) return false;
  if (partner == ANY)
    partners_add_all(partners, comm);
  else if (partner != comm->rank)
    partners_add(partners, comm, partner);
  return true;
}

const OperationKind transfer_kind = {is_done, is_hopeless, add_partners};

static bool has_room(void *context) {
  return ((const Channel *)context)->unsent < MOST_UNSENT;
}

void transfer_wait_for_room(const Comm *comm) {
  if (!has_room(comm->channel)) wait_until(&(Wait){.done = has_room, .context = comm->channel});
}

/* A receiver that has no room has consumed the message all the same, and raises by itself. */
bool transfer_was_taken(const Transfer *transfer, Absence *absence) {
  Outcome outcome = transfer->state == TRANSFER_SENDING ? transfer->send.outcome : OUTCOME_DONE;
  if (outcome == OUTCOME_DONE || outcome == OUTCOME_NO_MEMORY) return true;
  Reason reason = outcome == OUTCOME_ENDED   ? REASON_ENDED
                  : outcome == OUTCOME_FREED ? REASON_FREED
                                             : REASON_SCOPE_FAILED;
  *absence = (Absence){.reason = reason, .rank = transfer->posting.source};
  return false;
}

bool transfer_cancel(Transfer *transfer) {
  if (transfer->state != TRANSFER_POSTED) return false;
  mailbox_unpost(&transfer->comm->mailbox, &transfer->posting);
  transfer->state = TRANSFER_CANCELLED;
  counters.events++;
  return true;
}

void transfer_cancel_since(Comm *comm, uint64_t since) {
  Buffer list = {0};
  mailbox_list_postings(&comm->mailbox, &list);
  void **postings = (void **)(void *)list.data;
  for (size_t i = 0; i < list.size / sizeof(void *); i++) {
    Transfer *transfer = CONTAINER_OF(postings[i], Transfer, posting);
    if (transfer->date >= since) transfer_cancel(transfer);
  }
  buffer_free(&list);
}

static bool is_let_go(void *context) {
  Transfer *transfer = context;
  if (transfer->state == TRANSFER_SENDING) return send_detach(&transfer->send);
  return transfer->state != TRANSFER_MATCHED || !transfer->message->fetch;
}

static void let_go(Transfer *transfer) {
  if (!is_let_go(transfer)) wait_until(&(Wait){.done = is_let_go, .context = transfer});
  transfer_cancel(transfer);
}

void transfer_undo(Transfer *transfer) {
  if (transfer->state == TRANSFER_SENDING) send_withdraw(&transfer->send);
  let_go(transfer);
  Message *message = transfer->message;
  if (!message) return;
  transfer->message = NULL;
  transfer->state = TRANSFER_CANCELLED;
  message->taker = NULL;
  Payload landed = message->payload;
  if (message->outcome == OUTCOME_DONE && payload_piece_count(&landed) > 0 && !landed.owns_pieces) {
    message->payload = (Payload){0};
    if (!payload_clone(&message->payload, &landed)) message->outcome = OUTCOME_NO_MEMORY;
    payload_free(&landed);
  }
  deliver(transfer->comm, message);
}

void transfer_release(Transfer *transfer) {
  if (transfer->comm) {
    let_go(transfer);
    message_free(transfer->message, OUTCOME_DROPPED);
    comm_release(transfer->comm);
    transfer->comm = NULL;
  }
  payload_free(&transfer->payload);
}
