/* A hash table from integers to pointers. A zeroed Map is empty. */
#ifndef MPILUA_BASE_MAP_H
#define MPILUA_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t key;
  void *value; /* NULL in a free slot */
} MapSlot;

typedef struct {
  MapSlot *slots;
  size_t capacity;
  size_t count;
} Map;

void *map_get(const Map *map, uint64_t key);
/* `value` is not NULL. False if memory runs out, which it cannot for a key that is there. */
bool map_put(Map *map, uint64_t key, void *value);
/* Returns the value that the key had, or NULL. */
void *map_remove(Map *map, uint64_t key);
/* Walks the entries of a map that does not change meanwhile. Start with `*cursor` at 0. */
const MapSlot *map_next(const Map *map, size_t *cursor);
void map_free(Map *map);

#endif
