#include "core/mailbox.h"

#include "core/support/fatal.h"

enum { WILD_SOURCE = 1, WILD_TAG = 2 };

static uint64_t key_of(int source, int tag, int wild) {
  return (uint64_t)(uint32_t)(wild & WILD_SOURCE ? ANY : source) << 32 |
         (uint32_t)(wild & WILD_TAG ? ANY : tag);
}

/* A queue is a ring of its items alone, and the map has the first. */
static void enqueue(Map *queues, uint64_t key, Link *item) {
  Link *first = map_get(queues, key);
  if (first) {
    list_append(first, item);
    return;
  }
  list_clear(item);
  fatal_check_memory(map_put(queues, key, item));
}

static void dequeue(Map *queues, uint64_t key, Link *item) {
  if (item->next == item)
    map_remove(queues, key);
  else if (map_get(queues, key) == item)
    map_put(queues, key, item->next);
  list_remove(item);
}

void mailbox_post(Mailbox *mailbox, Posting *posting) {
  posting->order = mailbox->next_order++;
  enqueue(&mailbox->postings, key_of(posting->source, posting->tag, 0), &posting->link);
}

void mailbox_unpost(Mailbox *mailbox, Posting *posting) {
  dequeue(&mailbox->postings, key_of(posting->source, posting->tag, 0), &posting->link);
}

Posting *mailbox_find_posting(const Mailbox *mailbox, int source, int tag) {
  Posting *earliest = NULL;
  for (int wild = 0; wild < ARRIVAL_LINKS; wild++) {
    Link *first = map_get(&mailbox->postings, key_of(source, tag, wild));
    Posting *posting = first ? CONTAINER_OF(first, Posting, link) : NULL;
    if (posting && (!earliest || posting->order < earliest->order)) earliest = posting;
  }
  return earliest;
}

void mailbox_list_postings(const Mailbox *mailbox, Buffer *postings) {
  size_t cursor = 0;
  for (const MapSlot *slot; (slot = map_next(&mailbox->postings, &cursor));) {
    Link *link = slot->value;
    do {
      void *posting = CONTAINER_OF(link, Posting, link);
      fatal_check_memory(buffer_append(postings, &posting, sizeof posting));
    } while ((link = link->next) != slot->value);
  }
}

void mailbox_keep(Mailbox *mailbox, Arrival *arrival) {
  const Envelope *envelope = &arrival->envelope;
  for (int wild = 0; wild < ARRIVAL_LINKS; wild++)
    enqueue(&mailbox->arrivals, key_of(envelope->source, envelope->tag, wild),
            &arrival->links[wild]);
}

void mailbox_take(Mailbox *mailbox, Arrival *arrival) {
  const Envelope *envelope = &arrival->envelope;
  for (int wild = 0; wild < ARRIVAL_LINKS; wild++)
    dequeue(&mailbox->arrivals, key_of(envelope->source, envelope->tag, wild),
            &arrival->links[wild]);
}

static Arrival *arrival_of(Link *link, int wild) {
  return CONTAINER_OF(link - wild, Arrival, links);
}

Arrival *mailbox_find_arrival(const Mailbox *mailbox, int source, int tag) {
  Link *first = map_get(&mailbox->arrivals, key_of(source, tag, 0));
  if (!first) return NULL;
  return arrival_of(first, (source == ANY ? WILD_SOURCE : 0) | (tag == ANY ? WILD_TAG : 0));
}

void mailbox_drop_arrivals(Mailbox *mailbox, uint64_t since, Outcome reason) {
  const int all = WILD_SOURCE | WILD_TAG;
  Arrival *next = mailbox_find_arrival(mailbox, ANY, ANY);
  Arrival *last = next ? arrival_of(next->links[all].previous, all) : NULL;
  while (next) {
    Arrival *arrival = next;
    next = arrival == last ? NULL : arrival_of(arrival->links[all].next, all);
    if (arrival->envelope.number < since) continue;
    mailbox_take(mailbox, arrival);
    arrival_free(arrival, reason);
  }
}

void mailbox_free(Mailbox *mailbox) {
  map_free(&mailbox->postings);
  map_free(&mailbox->arrivals);
}
