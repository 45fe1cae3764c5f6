/* Sends, receives and probes of payloads between two ranks. */
#ifndef MPILUA_CORE_COMM_TRANSFER_H
#define MPILUA_CORE_COMM_TRANSFER_H

#include "core/comm/operation.h"

typedef enum {
  TRANSFER_NONE, /* not started, or with mpi.PROC_NULL: done */
  TRANSFER_SENDING,
  TRANSFER_PROBING,
  TRANSFER_POSTED,
  TRANSFER_MATCHED,
  TRANSFER_CANCELLED
} TransferState;

/* Start with a zeroed one, of the kind transfer_kind. It stays in place from its start until
 * transfer_release. */
typedef struct {
  Operation operation;
  Comm *comm; /* NULL before the start and after the release */
  TransferState state;
  Payload payload; /* the caller fills it: the value to send, or a landing for manifest.h */
  Posting posting; /* its source is the destination of a send */
  uint64_t date;
  Message *message; /* what a receive has matched */
  Send send;
} Transfer;

extern const OperationKind transfer_kind;

/* `mode` is as for send_start. None of the three waits. */
void transfer_send(Transfer *transfer, Comm *comm, int destination, int tag, unsigned mode);
/* `source` and `tag` may be ANY. */
void transfer_receive(Transfer *transfer, Comm *comm, int source, int tag);
/* It is done while there is such a message, which transfer_peek then gives. */
void transfer_probe(Transfer *transfer, Comm *comm, int source, int tag);
const Message *transfer_peek(const Transfer *transfer);

/* Waits while tens of thousands of messages have yet to leave this rank. */
void transfer_wait_for_room(const Comm *comm);

/* For a send that is done: false, with the reason, if its receiver has turned it down. */
bool transfer_was_taken(const Transfer *transfer, Absence *absence);

/* Withdraws a receive that has not matched, and says whether it did. */
bool transfer_cancel(Transfer *transfer);
/* Does that to every receive dated `since` or later. */
void transfer_cancel_since(Comm *comm, uint64_t since);
/* For a call that fails: withdraws a send that has not matched, or leaves what a receive has
 * matched to the next one. */
void transfer_undo(Transfer *transfer);
/* Frees the payload too. A pending send goes on without it. Waits only while MPI holds memory of
 * the caller's. */
void transfer_release(Transfer *transfer);

void transfer_handle_message(Peer *sender, const Envelope *envelope, size_t size);
void transfer_handle_withdrawal(Peer *sender, const Envelope *envelope, size_t size);

#endif
