#include "array/accumulator.h"

#include <math.h>
#include <string.h>

#include "base/cast.h"
#include "base/simd.h"

enum {
  DIGIT_BITS = 32,
  FRACTION_BITS = 52,
  EXPONENT_MASK = 0x7ff, /* and the exponent of infinities and NaN */
  UNITS_BIT = 1074,      /* the bit that is worth 1 */
  MOST_ADDITIONS = 1 << 30,
  BINS = 4096,          /* one for each sign and exponent */
  FEWEST_BINNED = 1024, /* fewer terms do not repay clearing and reading the bins */
  CHUNK = 1024
};

static const uint64_t fraction_mask = (UINT64_C(1) << FRACTION_BITS) - 1;

void accumulator_carry(Accumulator *sum) {
  for (int i = 0; i + 1 < ACCUMULATOR_DIGITS; i++) {
    sum->words[i + 1] += sum->words[i] >> DIGIT_BITS;
    sum->words[i] &= UINT32_MAX;
  }
  sum->additions = 0;
}

/* Adds or subtracts magnitude * 2^(bit - 1074), which falls on three digits. */
static void add_at(Accumulator *sum, bool negative, uint64_t magnitude, unsigned bit) {
  int64_t *digits = sum->words + bit / DIGIT_BITS;
  unsigned shift = bit % DIGIT_BITS;
  int64_t sign = 1 - 2 * (int64_t)negative;
  uint64_t upper = magnitude >> (DIGIT_BITS - shift);
  digits[0] += sign * (uint32_t)(magnitude << shift);
  digits[1] += sign * (uint32_t)upper;
  digits[2] += sign * (uint32_t)(upper >> DIGIT_BITS);
  if (++sum->additions == MOST_ADDITIONS) accumulator_carry(sum);
}

static inline uint64_t bits_of(double term) {
  uint64_t bits = 0;
  memcpy(&bits, &term, sizeof bits);
  return bits;
}

static inline uint64_t significand_of(uint64_t bits) {
  bool normal = (bits >> FRACTION_BITS & EXPONENT_MASK) != 0;
  return (bits & fraction_mask) | (uint64_t)normal << FRACTION_BITS;
}

/* `bin` is the sign and the exponent of the finite terms that the significands came from. */
static void add_significands(Accumulator *sum, uint64_t bin, uint64_t significands) {
  unsigned exponent = bin & EXPONENT_MASK;
  add_at(sum, bin > EXPONENT_MASK, significands, exponent ? exponent - 1 : 0);
}

void accumulator_add_float(Accumulator *sum, double term) {
  if (isfinite(term))
    add_significands(sum, bits_of(term) >> FRACTION_BITS, significand_of(bits_of(term)));
  else if (isnan(term))
    sum->words[ACCUMULATOR_NAN] = 1;
  else
    sum->words[term > 0 ? ACCUMULATOR_PLUS_INFINITY : ACCUMULATOR_MINUS_INFINITY] = 1;
}

static void add_integer_at(Accumulator *sum, int64_t term, unsigned bit) {
  add_at(sum, term < 0, term < 0 ? -(uint64_t)term : (uint64_t)term, bit);
}

void accumulator_add_integer(Accumulator *sum, int64_t term) {
  add_integer_at(sum, term, UNITS_BIT);
}

/* Terms of one sign and exponent add as integers, with no shift: a bin takes 1,024 of them or more
 * before it has to be emptied into the digits. */
static void add_to_bins(Accumulator *sum, uint64_t bins[BINS], const double *terms, size_t count) {
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = bits_of(terms[i]);
    uint64_t bin = bits >> FRACTION_BITS;
    bins[bin] += significand_of(bits);
    if (__builtin_expect(bins[bin] > INT64_MAX, 0)) {
      add_significands(sum, bin, bins[bin]);
      bins[bin] = 0;
    }
  }
  /* A bin cannot tell infinity from NaN, so those are looked at again. */
  _Static_assert(CHUNK <= 1 << (62 - FRACTION_BITS), "their bins must not fill up in one chunk");
  if (!bins[EXPONENT_MASK] && !bins[BINS - 1]) return;
  bins[EXPONENT_MASK] = bins[BINS - 1] = 0;
  for (size_t i = 0; i < count; i++)
    if (!isfinite(terms[i])) accumulator_add_float(sum, terms[i]);
}

/* Adds up the halves apart, so that nothing overflows. Flipping the top bit of a signed term adds
 * 2^63 to it and makes it unsigned. */
SIMD_CLONED static void add_integers(Accumulator *sum, const uint64_t *terms, size_t count,
                                     bool is_signed) {
  uint64_t bias = (uint64_t)is_signed << 63;
  uint64_t low = 0;
  uint64_t high = 0;
  for (size_t i = 0; i < count; i++) {
    low += terms[i] & UINT32_MAX;
    high += (terms[i] ^ bias) >> DIGIT_BITS;
  }
  add_at(sum, false, low, UNITS_BIT);
  add_integer_at(sum, (int64_t)(high - count * (bias >> DIGIT_BITS)), UNITS_BIT + DIGIT_BITS);
}

/* Without bins, floats go straight to the digits. */
static void add_chunks(Accumulator *sum, uint64_t *bins, Dtype dtype, const char *elements,
                       size_t count) {
  Dtype wide = cast_widest(dtype);
  union {
    uint64_t integers[CHUNK];
    double floats[CHUNK];
  } room;
  for (size_t done = 0; done < count; done += CHUNK) {
    size_t size = count - done < CHUNK ? count - done : CHUNK;
    const void *terms =
        cast_if_needed(wide, &room, dtype, elements + done * dtype_size(dtype), size);
    if (wide != DTYPE_FLOAT64)
      add_integers(sum, terms, size, wide == DTYPE_INT64);
    else if (bins)
      add_to_bins(sum, bins, terms, size);
    else
      for (size_t i = 0; i < size; i++) accumulator_add_float(sum, ((const double *)terms)[i]);
  }
}

void accumulator_add_elements(Accumulator *sum, Dtype dtype, const void *elements, size_t count) {
  if (dtype_is_integer(dtype) || count < FEWEST_BINNED) {
    add_chunks(sum, NULL, dtype, elements, count);
    return;
  }
  uint64_t bins[BINS] = {0};
  add_chunks(sum, bins, dtype, elements, count);
  for (uint64_t bin = 0; bin < BINS; bin++)
    if (bins[bin]) add_significands(sum, bin, bins[bin]);
}

static bool bit_is_set(const Accumulator *sum, int bit) {
  return sum->words[bit / DIGIT_BITS] >> bit % DIGIT_BITS & 1;
}

static bool any_set_below(const Accumulator *sum, int bit) {
  for (int digit = 0; digit < bit / DIGIT_BITS; digit++)
    if (sum->words[digit]) return true;
  return (sum->words[bit / DIGIT_BITS] & ((INT64_C(1) << bit % DIGIT_BITS) - 1)) != 0;
}

/* For a carried sum that is not negative. Subnormals need no care: bit 0 is their last place. */
static double round_magnitude(const Accumulator *sum) {
  int top = ACCUMULATOR_DIGITS - 1;
  if (sum->words[top]) return INFINITY;
  while (top >= 0 && sum->words[top] == 0) top--;
  if (top < 0) return 0;
  int highest = top * DIGIT_BITS + 63 - __builtin_clzll((uint64_t)sum->words[top]);
  int lowest = highest > FRACTION_BITS ? highest - FRACTION_BITS : 0;
  uint64_t significand = 0;
  for (int bit = highest; bit >= lowest; bit--)
    significand = significand << 1 | bit_is_set(sum, bit);
  bool half_or_more = lowest > 0 && bit_is_set(sum, lowest - 1);
  if (half_or_more && (significand & 1 || any_set_below(sum, lowest - 1))) significand++;
  return ldexp((double)significand, lowest - UNITS_BIT);
}

double accumulator_round(const Accumulator *sum) {
  bool plus_infinity = sum->words[ACCUMULATOR_PLUS_INFINITY];
  bool minus_infinity = sum->words[ACCUMULATOR_MINUS_INFINITY];
  if (sum->words[ACCUMULATOR_NAN] || (plus_infinity && minus_infinity)) return NAN;
  if (plus_infinity || minus_infinity) return plus_infinity ? INFINITY : -INFINITY;
  Accumulator magnitude = *sum;
  accumulator_carry(&magnitude);
  if (magnitude.words[ACCUMULATOR_DIGITS - 1] >= 0) return round_magnitude(&magnitude);
  for (int i = 0; i < ACCUMULATOR_DIGITS; i++) magnitude.words[i] = -magnitude.words[i];
  accumulator_carry(&magnitude);
  return -round_magnitude(&magnitude);
}
