/* Circular lists whose links sit inside their items. A list is named by a link that is no item. */
#ifndef MPILUA_BASE_LIST_H
#define MPILUA_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define CONTAINER_OF(pointer, Type, member)                                                        \
  ((Type *)(void *)((char *)(pointer)-offsetof(Type, member)))

typedef struct Link {
  struct Link *next;
  struct Link *previous;
} Link;

static inline void list_clear(Link *list) {
  list->next = list->previous = list;
}

static inline bool list_is_empty(const Link *list) {
  return list->next == list;
}

static inline void list_append(Link *list, Link *item) {
  item->next = list;
  item->previous = list->previous;
  list->previous->next = item;
  list->previous = item;
}

static inline void list_remove(Link *item) {
  item->previous->next = item->next;
  item->next->previous = item->previous;
  list_clear(item);
}

/* Removes the first item of a list that has one, and returns it. */
static inline Link *list_pop(Link *list) {
  Link *item = list->next;
  list->next = item->next;
  item->next->previous = list;
  list_clear(item);
  return item;
}

#endif
