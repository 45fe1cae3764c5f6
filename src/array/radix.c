/* Radix sort from the most significant digit. The range from the least key to the greatest is cut
 * into equal buckets, about one for each record up to what the cache can serve. Records are dealt
 * into them, large buckets are sorted in the same way, and insertion sort finishes the small ones
 * while it copies them back. Every level narrows the range by at least four bits. A range of only
 * two digits is dealt by the low one and then by the high one, which leaves nothing to finish. */
#include "array/radix.h"

#include <string.h>

#include "base/simd.h"

enum { SHORT_RUN = 24, MOST_BITS = 12, MOST_BITS_PAST_CACHE = 11, CACHED_RECORDS = 1 << 15 };

/* A key's bucket is `(key - least) >> shift & mask`. */
typedef struct {
  uint64_t least;
  int shift;
  size_t mask, buckets;
} Digit;

static int bit_length(uint64_t number) {
  return 64 - __builtin_clzll(number);
}

static Digit top_digit(uint64_t least, uint64_t range, int bits) {
  int shift = bit_length(range) > bits ? bit_length(range) - bits : 0;
  return (Digit){least, shift, SIZE_MAX, (size_t)(range >> shift) + 1};
}

static int bits_for(size_t count) {
  if (count > CACHED_RECORDS) return MOST_BITS_PAST_CACHE;
  return bit_length(count) < MOST_BITS ? bit_length(count) : MOST_BITS;
}

/* Turns the buckets' sizes into their starts. Returns a number no less than any size. */
static size_t find_starts(size_t *sizes, size_t buckets) {
  size_t all_bits = 0;
  size_t start = 0;
  SIMD_UNROLLED for (size_t bucket = 0; bucket < buckets; bucket++) {
    size_t size = sizes[bucket];
    sizes[bucket] = start;
    start += size;
    all_bits |= size;
  }
  return all_bits;
}

#define BUCKET(key) (((key)-digit.least) >> digit.shift & digit.mask)

#define DEFINE_SORT(name, Type, Key, KEY)                                                          \
  typedef Type name##_record;                                                                      \
                                                                                                   \
  /* The greatest so far is held back, so that a swap of neighbours takes no branch. */            \
  static void name##_insert(name##_record *out, const name##_record *in, size_t count) {           \
    if (count == 0) return;                                                                        \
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
  SIMD_CLONED static uint64_t name##_range(const name##_record *records, size_t count,             \
                                           uint64_t *least) {                                      \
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
  /* Sets where each bucket ends, and returns as find_starts. No processor follows so many streams \
   * of stores by itself, so each asks for its next cache line. */                                 \
  BITS_CLONED static size_t name##_deal(name##_record *restrict out,                               \
                                        const name##_record *restrict in, size_t count,            \
                                        Digit digit, size_t *restrict ends) {                      \
    memset(ends, 0, digit.buckets * sizeof *ends);                                                 \
    SIMD_UNROLLED for (size_t i = 0; i < count; i++) ends[BUCKET(KEY(in[i]))]++;                   \
    size_t largest = find_starts(ends, digit.buckets);                                             \
    SIMD_UNROLLED for (size_t i = 0; i < count; i++) {                                             \
      name##_record *place = &out[ends[BUCKET(KEY(in[i]))]++];                                     \
      *place = in[i];                                                                              \
      if (count > CACHED_RECORDS) simd_prefetch(place, CACHE_LINE);                                \
    }                                                                                              \
    return largest;                                                                                \
  }                                                                                                \
                                                                                                   \
  void name(name##_record *records, name##_record *spare, size_t count) {                          \
    if (count <= SHORT_RUN) {                                                                      \
      name##_insert(records, records, count);                                                      \
      return;                                                                                      \
    }                                                                                              \
    uint64_t least = 0;                                                                            \
    uint64_t range = name##_range(records, count, &least);                                         \
    if (range == 0) return;                                                                        \
    size_t ends[1 << MOST_BITS];                                                                   \
    int half = (bit_length(range) + 1) / 2;                                                        \
    if (half <= MOST_BITS && count >> half > 0) {                                                  \
      Digit high = top_digit(least, range, half);                                                  \
      size_t lows = (size_t)1 << high.shift;                                                       \
      name##_deal(spare, records, count, (Digit){least, 0, lows - 1, lows}, ends);                 \
      name##_deal(records, spare, count, high, ends);                                              \
      return;                                                                                      \
    }                                                                                              \
    Digit digit = top_digit(least, range, bits_for(count));                                        \
    size_t done = 0;                                                                               \
    if (name##_deal(spare, records, count, digit, ends) > SHORT_RUN)                               \
      for (size_t bucket = 0, start = 0; bucket < digit.buckets; start = ends[bucket++]) {         \
        size_t size = ends[bucket] - start;                                                        \
        if (size <= SHORT_RUN) continue;                                                           \
        name##_insert(records + done, spare + done, start - done);                                 \
        name(spare + start, records + start, size);                                                \
        memcpy(records + start, spare + start, size * sizeof *records);                            \
        done = ends[bucket];                                                                       \
      }                                                                                            \
    name##_insert(records + done, spare + done, count - done);                                     \
  }

#define ITSELF(record) (record)
#define FIELD(record) ((record).key)

DEFINE_SORT(radix_sort_32, uint32_t, uint32_t, ITSELF)
DEFINE_SORT(radix_sort_64, uint64_t, uint64_t, ITSELF)
DEFINE_SORT(radix_sort_indexed, IndexedKey, uint64_t, FIELD)
