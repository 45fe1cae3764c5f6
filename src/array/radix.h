/* Stable sorts of records by an unsigned key. Each needs `spare` room for as many records. */
#ifndef MPILUA_ARRAY_RADIX_H
#define MPILUA_ARRAY_RADIX_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t key;
  int64_t index;
} IndexedKey;

void radix_sort_32(uint32_t *records, uint32_t *spare, size_t count);
void radix_sort_64(uint64_t *records, uint64_t *spare, size_t count);
void radix_sort_indexed(IndexedKey *records, IndexedKey *spare, size_t count);

#endif
