/* Sets of small numbers, as arrays of words. The caller keeps the memory and the length. */
#ifndef MPILUA_BASE_BITSET_H
#define MPILUA_BASE_BITSET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t bitset_words(int numbers) {
  return ((size_t)numbers + 63) / 64;
}

static inline bool bitset_has(const uint64_t *set, int number) {
  return set[number / 64] >> number % 64 & 1;
}

static inline void bitset_add(uint64_t *set, int number) {
  set[number / 64] |= UINT64_C(1) << number % 64;
}

static inline void bitset_remove(uint64_t *set, int number) {
  set[number / 64] &= ~(UINT64_C(1) << number % 64);
}

static inline void bitset_add_all(uint64_t *set, const uint64_t *other, size_t words) {
  for (size_t i = 0; i < words; i++) set[i] |= other[i];
}

static inline bool bitset_has_all(const uint64_t *set, const uint64_t *other, size_t words) {
  for (size_t i = 0; i < words; i++)
    if (other[i] & ~set[i]) return false;
  return true;
}

/* The least member from `number` on, or -1. */
static inline int bitset_next(const uint64_t *set, size_t words, int number) {
  for (size_t i = (size_t)number / 64; i < words; i++) {
    uint64_t word = set[i] & (i == (size_t)number / 64 ? UINT64_MAX << number % 64 : UINT64_MAX);
    if (word) return (int)(64 * i) + __builtin_ctzll(word);
  }
  return -1;
}

#endif
