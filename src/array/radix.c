/* Radix sort from the most significant digit. The range from the least key to the greatest is cut
 * into equal buckets, about one for each record up to what the cache can serve. Records are dealt
 * into them, large buckets are sorted in the same way, and one pass of insertion sort finishes the
 * small ones while it copies all back. Every level narrows the range by at least five bits. */
#include "array/radix.h"

#include <string.h>

#include "base/simd.h"

enum { SHORT_RUN = 24, MOST_BITS = 12, MOST_BITS_PAST_CACHE = 11, CACHED_RECORDS = 1 << 15 };

static int bit_length(uint64_t number) {
  return 64 - __builtin_clzll(number);
}

/* How many low bits of a key's distance from the least one are left to the next level. */
static int choose_shift(uint64_t range, size_t count) {
  int bits = bit_length(count) + 1;
  if (bits > MOST_BITS) bits = count > CACHED_RECORDS ? MOST_BITS_PAST_CACHE : MOST_BITS;
  return bit_length(range) > bits ? bit_length(range) - bits : 0;
}

#define DEFINE_SORT(name, Type, Key, KEY)                                                          \
  typedef Type name##_record;                                                                      \
                                                                                                   \
  /* The greatest so far is held back, so that a swap of neighbours takes no branch. */            \
  static void name##_insert(name##_record *out, const name##_record *in, size_t count) {           \
    Type greatest = in[0];                                                                         \
    for (size_t i = 1; i < count; i++) {                                                           \
      Type next = in[i];                                                                           \
      Type lesser = KEY(next) < KEY(greatest) ? next : greatest;                                   \
      greatest = KEY(next) < KEY(greatest) ? greatest : next;                                      \
      size_t hole = i - 1;                                                                         \
      for (; hole > 0 && KEY(lesser) < KEY(out[hole - 1]); hole--) out[hole] = out[hole - 1];      \
      out[hole] = lesser;                                                                          \
    }                                                                                              \
    out[count - 1] = greatest;                                                                     \
  }                                                                                                \
                                                                                                   \
  SIMD_CLONED static Key name##_range(const name##_record *records, size_t count,                  \
                                      uint64_t *least) {                                           \
    Key low = KEY(records[0]);                                                                     \
    Key high = low;                                                                                \
    for (size_t i = 1; i < count; i++) {                                                           \
      low = KEY(records[i]) < low ? KEY(records[i]) : low;                                         \
      high = KEY(records[i]) > high ? KEY(records[i]) : high;                                      \
    }                                                                                              \
    *least = low;                                                                                  \
    return high - low;                                                                             \
  }                                                                                                \
                                                                                                   \
  void name(name##_record *records, name##_record *spare, size_t count) {                          \
    if (count <= SHORT_RUN) {                                                                      \
      if (count > 0) name##_insert(records, records, count);                                       \
      return;                                                                                      \
    }                                                                                              \
    uint64_t lowest = 0;                                                                           \
    Key range = name##_range(records, count, &lowest);                                             \
    Key least = (Key)lowest;                                                                       \
    if (range == 0) return;                                                                        \
    int shift = choose_shift(range, count);                                                        \
    size_t buckets = (size_t)(range >> shift) + 1;                                                 \
    size_t ends[1 << MOST_BITS];                                                                   \
    memset(ends, 0, buckets * sizeof *ends);                                                       \
    for (size_t i = 0; i < count; i++) ends[(KEY(records[i]) - least) >> shift]++;                 \
    size_t sizes = 0;                                                                              \
    for (size_t bucket = 0, start = 0; bucket < buckets; bucket++) {                               \
      size_t size = ends[bucket];                                                                  \
      ends[bucket] = start;                                                                        \
      start += size;                                                                               \
      sizes |= size;                                                                               \
    }                                                                                              \
    for (size_t i = 0; i < count; i++)                                                             \
      spare[ends[(KEY(records[i]) - least) >> shift]++] = records[i];                              \
    if (shift > 0 && sizes > SHORT_RUN)                                                            \
      for (size_t bucket = 0, start = 0; bucket < buckets; start = ends[bucket++])                 \
        if (ends[bucket] - start > SHORT_RUN) name(spare + start, records, ends[bucket] - start);  \
    name##_insert(records, spare, count);                                                          \
  }

#define ITSELF(record) (record)
#define FIELD(record) ((record).key)

DEFINE_SORT(radix_sort_32, uint32_t, uint32_t, ITSELF)
DEFINE_SORT(radix_sort_64, uint64_t, uint64_t, ITSELF)
DEFINE_SORT(radix_sort_indexed, IndexedKey, uint64_t, FIELD)
