#include "core/comm/mailbox.h"

#include "core/support/fatal.h"
#include "core/transport/flow.h"

enum { WILD_SOURCE = 1, WILD_TAG = 2 };

static uint64_t key_of(int source, int tag, int wild) {
  return (uint64_t)(uint32_t)(wild & WILD_SOURCE ? ANY : source) << 32 |
         (uint32_t)(wild & WILD_TAG ? ANY : tag);
}

static uint64_t order_at(const Link *link, ptrdiff_t offset) {
  return *(const uint64_t *)(const void *)((const char *)link + offset);
}

/* A queue is a ring of its items alone, and the map has the first. `order` is the item's field. */
static void enqueue(Map *queues, uint64_t key, Link *item, const uint64_t *order) {
  ptrdiff_t offset = (const char *)order - (const char *)item;
  Link *first = map_get(queues, key);
  Link *successor = first;
  list_clear(item);
  if (first && order_at(first->previous, offset) > *order)
    while (order_at(successor, offset) < *order) successor = successor->next;
  if (successor) list_append(successor, item);
  if (!first || order_at(first, offset) > *order) fatal_check_memory(map_put(queues, key, item));
}

static void dequeue(Map *queues, uint64_t key, Link *item) {
  if (item->next == item)
    map_remove(queues, key);
  else if (map_get(queues, key) == item)
    map_put(queues, key, item->next);
  list_remove(item);
}

void mailbox_post(Mailbox *mailbox, Posting *posting) {
  enqueue(&mailbox->postings, key_of(posting->source, posting->tag, 0), &posting->link,
          &posting->order);
}

void mailbox_unpost(Mailbox *mailbox, Posting *posting) {
  dequeue(&mailbox->postings, key_of(posting->source, posting->tag, 0), &posting->link);
}

Posting *mailbox_find_posting(const Mailbox *mailbox, int source, int tag) {
  Posting *earliest = NULL;
  size_t queues_left = mailbox->postings.count;
  for (int wild = 0; wild < MESSAGE_LINKS && queues_left > 0; wild++) {
    Link *first = map_get(&mailbox->postings, key_of(source, tag, wild));
    if (!first) continue;
    queues_left--;
    Posting *posting = CONTAINER_OF(first, Posting, link);
    if (!earliest || posting->order < earliest->order) earliest = posting;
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

void mailbox_keep(Mailbox *mailbox, Message *message) {
  const Envelope *envelope = &message->envelope;
  for (int wild = 0; wild < MESSAGE_LINKS; wild++)
    enqueue(&mailbox->messages, key_of(envelope->source, envelope->tag, wild),
            &message->links[wild], &message->order);
}

void mailbox_take(Mailbox *mailbox, Message *message) {
  const Envelope *envelope = &message->envelope;
  for (int wild = 0; wild < MESSAGE_LINKS; wild++)
    dequeue(&mailbox->messages, key_of(envelope->source, envelope->tag, wild),
            &message->links[wild]);
}

static Message *message_of(Link *link, int wild) {
  return CONTAINER_OF(link - wild, Message, links);
}

Message *mailbox_find_message(const Mailbox *mailbox, int source, int tag) {
  Link *first = map_get(&mailbox->messages, key_of(source, tag, 0));
  if (!first) return NULL;
  return message_of(first, (source == ANY ? WILD_SOURCE : 0) | (tag == ANY ? WILD_TAG : 0));
}

/* A message from this rank itself has no size, and one that is put back no longer has. */
void mailbox_consume(Message *message) {
  if (message->size) flow_consumed(message->sender, message->size, message->arrival);
  message->size = 0;
}

void mailbox_drop_messages(Mailbox *mailbox, uint64_t since, Outcome reason) {
  const int all = WILD_SOURCE | WILD_TAG;
  Message *next = mailbox_find_message(mailbox, ANY, ANY);
  Message *last = next ? message_of(next->links[all].previous, all) : NULL;
  while (next) {
    Message *message = next;
    next = message == last ? NULL : message_of(message->links[all].next, all);
    if (message->envelope.number < since) continue;
    mailbox_take(mailbox, message);
    mailbox_consume(message);
    message_free(message, reason);
  }
}

void mailbox_free(Mailbox *mailbox) {
  map_free(&mailbox->postings);
  map_free(&mailbox->messages);
}
