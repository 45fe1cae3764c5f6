/* Matching messages with receives in MPI's order, in constant time however many are pending.
 * A receive waits in the one queue for its source and tag, wildcards and all; a message waits in
 * the four queues of the receives that would take it. A zeroed Mailbox is empty. */
#ifndef MPILUA_CORE_COMM_MAILBOX_H
#define MPILUA_CORE_COMM_MAILBOX_H

#include "core/transport/message.h"

enum { ANY = -1 };

typedef struct {
  Link link;
  int source;
  int tag;
  uint64_t order;
} Posting;

typedef struct {
  Map postings;
  Map messages;
  uint64_t next_order;
} Mailbox;

/* Postings and messages queue by their `order`, which the caller takes from here. So one that is
 * put back regains its place. */
static inline uint64_t mailbox_next_order(Mailbox *mailbox) {
  return mailbox->next_order++;
}

void mailbox_post(Mailbox *mailbox, Posting *posting);
void mailbox_unpost(Mailbox *mailbox, Posting *posting);
/* The earliest receive that matches, or NULL. */
Posting *mailbox_find_posting(const Mailbox *mailbox, int source, int tag);
/* Appends a pointer to each posting to `postings`. */
void mailbox_list_postings(const Mailbox *mailbox, Buffer *postings);

void mailbox_keep(Mailbox *mailbox, Message *message);
void mailbox_take(Mailbox *mailbox, Message *message);
/* The earliest message that matches, or NULL. */
Message *mailbox_find_message(const Mailbox *mailbox, int source, int tag);
/* Drops the messages dated `since` or later. */
void mailbox_drop_messages(Mailbox *mailbox, uint64_t since, Outcome reason);

/* Tells flow control that a message no longer waits for a receive. */
void mailbox_consume(Message *message);

void mailbox_free(Mailbox *mailbox);

#endif
