/* Sends and receives of parcels between two ranks. */
#ifndef MPILUA_CORE_MESSAGE_H
#define MPILUA_CORE_MESSAGE_H

#include "core/presence.h"

typedef enum { MESSAGE_SENDING, MESSAGE_POSTED, MESSAGE_MATCHED, MESSAGE_CANCELLED } MessageState;

/* It stays in place from its start until message_release. */
typedef struct {
  Comm *comm; /* NULL before the start and after the release */
  MessageState state;
  Parcel parcel;   /* the caller fills it: the value to send, or a landing for manifest.h */
  Posting posting; /* its source is the destination of a send */
  uint64_t date;
  Arrival *arrival;
  Shipment shipment;
} Message;

void message_send(Message *message, Comm *comm, int destination, int tag, bool blocking);
/* `source` and `tag` may be ANY. */
void message_receive(Message *message, Comm *comm, int source, int tag);

bool message_is_done(const Message *message);
/* For the slow path of a wait. */
bool message_is_hopeless(Message *message, Absence *absence);
/* False if the wait was given up; the message is then still pending. */
bool message_wait(Message *message, Absence *absence);
/* Waits for a message without taking it. NULL if the wait was given up. */
const Envelope *message_probe(Comm *comm, int source, int tag, Absence *absence);

/* Withdraws a receive that has not matched, and says whether it did. */
bool message_cancel(Message *message);
/* Does that to every receive dated `since` or later. */
void message_cancel_since(Comm *comm, uint64_t since);
/* Withdraws a send too, if its receiver has not asked for it. */
void message_give_up(Message *message);
/* Frees the parcel too. A pending send goes on without it. */
void message_release(Message *message);

/* `comm` is NULL if it is unknown here. */
void message_arrived(Comm *comm, Arrival *arrival);

#endif
