#include "base/map.h"

#include <stdlib.h>

enum { SMALLEST_CAPACITY = 8 };

static size_t home_of(const Map *map, uint64_t key) {
  key = (key ^ key >> 32) * UINT64_C(0x9E3779B97F4A7C15);
  return (size_t)(key >> 32) & (map->capacity - 1);
}

/* The slot that has the key, or else the free one where it belongs. */
static MapSlot *slot_for(const Map *map, uint64_t key) {
  size_t index = home_of(map, key);
  while (map->slots[index].value && map->slots[index].key != key)
    index = (index + 1) & (map->capacity - 1);
  return &map->slots[index];
}

static bool grow(Map *map) {
  size_t capacity = map->capacity ? 2 * map->capacity : SMALLEST_CAPACITY;
  Map larger = {calloc(capacity, sizeof(MapSlot)), capacity, map->count};
  if (!larger.slots) return false;
  size_t cursor = 0;
  for (const MapSlot *slot; (slot = map_next(map, &cursor));) *slot_for(&larger, slot->key) = *slot;
  free(map->slots);
  *map = larger;
  return true;
}

void *map_get(const Map *map, uint64_t key) {
  return map->count ? slot_for(map, key)->value : NULL;
}

bool map_put(Map *map, uint64_t key, void *value) {
  if (2 * map->count >= map->capacity && !map_get(map, key) && !grow(map)) return false;
  MapSlot *slot = slot_for(map, key);
  map->count += !slot->value;
  *slot = (MapSlot){key, value};
  return true;
}

/* Moves up the entries that probed past the hole, so that lookups need no tombstones. */
static void close_hole(Map *map, size_t hole) {
  size_t mask = map->capacity - 1;
  for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
    if (((i - home_of(map, map->slots[i].key)) & mask) < ((i - hole) & mask)) continue;
    map->slots[hole] = map->slots[i];
    hole = i;
  }
  map->slots[hole].value = NULL;
}

void *map_remove(Map *map, uint64_t key) {
  if (!map->count) return NULL;
  MapSlot *slot = slot_for(map, key);
  void *value = slot->value;
  if (!value) return NULL;
  close_hole(map, (size_t)(slot - map->slots));
  map->count--;
  return value;
}

const MapSlot *map_next(const Map *map, size_t *cursor) {
  while (*cursor < map->capacity)
    if (map->slots[(*cursor)++].value) return &map->slots[*cursor - 1];
  return NULL;
}

void map_free(Map *map) {
  free(map->slots);
  *map = (Map){0};
}
