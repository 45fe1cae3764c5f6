/* Matching messages with receives in MPI's order, in constant time however many are pending.
 * A receive waits in the one queue for its source and tag, wildcards and all; a message waits in
 * the four queues of the receives that would take it. A zeroed Mailbox is empty. */
#ifndef MPILUA_CORE_MAILBOX_H
#define MPILUA_CORE_MAILBOX_H

#include "core/arrival.h"

enum { ANY = -1 };

typedef struct {
  Link link;
  int source;
  int tag;
  uint64_t order;
} Posting;

typedef struct {
  Map postings;
  Map arrivals;
  uint64_t next_order;
} Mailbox;

void mailbox_post(Mailbox *mailbox, Posting *posting);
void mailbox_unpost(Mailbox *mailbox, Posting *posting);
/* The earliest receive that matches, or NULL. */
Posting *mailbox_find_posting(const Mailbox *mailbox, int source, int tag);
/* Appends a pointer to each posting to `postings`. */
void mailbox_list_postings(const Mailbox *mailbox, Buffer *postings);

void mailbox_keep(Mailbox *mailbox, Arrival *arrival);
void mailbox_take(Mailbox *mailbox, Arrival *arrival);
/* The earliest message that matches, or NULL. */
Arrival *mailbox_find_arrival(const Mailbox *mailbox, int source, int tag);
/* Drops the messages dated `since` or later. */
void mailbox_drop_arrivals(Mailbox *mailbox, uint64_t since, Outcome reason);

void mailbox_free(Mailbox *mailbox);

#endif
