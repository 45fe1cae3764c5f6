#include "codec/seen.h"

#include <stdlib.h>
#include <string.h>

static void free_entries(Seen *seen, SeenEntry *entries) {
  if (entries && entries != seen->first) free(entries);
}

/* Stays at most half full, which keeps the runs of linear probing short. */
bool seen_reserve(Seen *seen, size_t extra) {
  if (extra <= seen->room) return true;
  SeenEntry *old = seen->entries;
  size_t old_capacity = old ? (size_t)1 << seen->bits : 0;
  size_t needed = old_capacity / 2 - seen->room + extra;
  unsigned bits = old ? seen->bits + 1 : SEEN_FIRST_BITS;
  while ((size_t)1 << (bits - 1) < needed) bits++;
  SeenEntry *entries = bits == SEEN_FIRST_BITS ? memset(seen->first, 0, sizeof seen->first)
                                               : calloc((size_t)1 << bits, sizeof *entries);
  if (!entries) return false;
  seen->entries = entries;
  seen->bits = bits;
  seen->room = (size_t)1 << (bits - 1);
  for (size_t i = 0; i < old_capacity; i++)
    if (old[i].address)
      seen_fill(seen, seen_find(seen, old[i].address), old[i].address, old[i].offset);
  free_entries(seen, old);
  return true;
}

void seen_free(Seen *seen) {
  free_entries(seen, seen->entries);
}
