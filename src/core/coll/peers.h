/* What the ranks in a collective send each other: perhaps a ballot, and perhaps a payload of any
 * size. The functions that return a bool are conditions for AWAIT. */
#ifndef MPILUA_CORE_COLL_PEERS_H
#define MPILUA_CORE_COLL_PEERS_H

#include "core/coll/collective.h"
#include "core/coll/resume.h"

typedef struct {
  Lane lane;
  int rank;
  const Ballot *ballot;   /* optional */
  const Payload *payload; /* optional; it stays in place until the send is done */
  bool is_confirmed;      /* it has left only once it has arrived */
} PeerMessage;

void peers_send(Collective *collective, PeerSend *send, PeerMessage message);
/* Has the payload been taken or refused, or is its receiver known to be absent? */
bool peers_have_sent(Collective *collective, PeerSend *send);

/* The next message from that rank, or from ANY. If the rank is absent there is none, and a ballot
 * that says so. `ballot` is optional. */
bool peers_receive(Collective *collective, Lane lane, int rank, Message **message, Ballot *ballot);
/* Gets the message's payload. It is NULL if there is none or, after collective_fail, no room. */
bool peers_fetch(Collective *collective, Message *message, const Payload *landing,
                 Payload **payload);

/* Accepts one that is NULL, and leaves it so. */
static inline void peers_drop(Message **message) {
  message_free(*message, OUTCOME_DROPPED);
  *message = NULL;
}

#endif
