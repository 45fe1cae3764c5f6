/* A map from the addresses of objects to a number each. A small one allocates nothing. */
#ifndef MPILUA_CODEC_SEEN_H
#define MPILUA_CODEC_SEEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SEEN_FIRST_BITS = 5 };

typedef struct {
  uintptr_t address; /* 0 in a free entry */
  size_t offset;
} SeenEntry;

typedef struct {
  SeenEntry *entries; /* NULL before the first seen_reserve */
  size_t room;        /* for how many more entries */
  unsigned bits;      /* of the capacity */
  SeenEntry first[1 << SEEN_FIRST_BITS];
} Seen;

static inline void seen_init(Seen *seen) {
  seen->entries = NULL;
  seen->room = 0;
  seen->bits = 0;
}

/* Makes room for so many more entries. False if memory runs out. */
bool seen_reserve(Seen *seen, size_t extra);
void seen_free(Seen *seen);

/* Multiplying by 2^64 over the golden ratio spreads the even strides of an allocator. */
static inline size_t seen_hash(uintptr_t address, unsigned bits) {
  return (size_t)((address * UINT64_C(0x9E3779B97F4A7C15)) >> (64 - bits));
}

/* The entry of the address, or else the free one that seen_fill may take. */
static inline SeenEntry *seen_find(const Seen *seen, uintptr_t address) {
  size_t mask = ((size_t)1 << seen->bits) - 1;
  size_t index = seen_hash(address, seen->bits);
  while (seen->entries[index].address && seen->entries[index].address != address)
    index = (index + 1) & mask;
  return &seen->entries[index];
}

static inline void seen_fill(Seen *seen, SeenEntry *entry, uintptr_t address, size_t offset) {
  *entry = (SeenEntry){address, offset};
  seen->room--;
}

#endif
