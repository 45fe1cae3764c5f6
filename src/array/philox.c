#include "array/philox.h"

#include <math.h>

#include "base/simd.h"

enum { BLOCK = PHILOX_BLOCK, ROUNDS = 10, DEGREE = 7 };

/* The second word of the key, so that one seed gives unrelated uniform and normal numbers. */
enum { STREAM_OF_WORDS, STREAM_OF_NORMALS };

__extension__ typedef unsigned __int128 Product;

static inline void encrypt(uint64_t counter, uint64_t keys[ROUNDS][2], uint64_t out[BLOCK]) {
  uint64_t x[BLOCK] = {counter};
  for (int round = 0; round < ROUNDS; round++) {
    Product low = (Product)x[0] * 0xD2E7470EE14C6C93U;
    Product high = (Product)x[2] * 0xCA5A826395121157U;
    x[0] = (uint64_t)(high >> 64) ^ x[1] ^ keys[round][0];
    x[1] = (uint64_t)high;
    x[2] = (uint64_t)(low >> 64) ^ x[3] ^ keys[round][1];
    x[3] = (uint64_t)low;
  }
  for (int i = 0; i < BLOCK; i++) out[i] = x[i];
}

/* Sets whole blocks. The first one of a stream has the counter 1, as in NumPy. */
BITS_CLONED static void encrypt_all(uint64_t keys[ROUNDS][2], uint64_t first, uint64_t *out,
                                    size_t count) {
  for (size_t i = 0; i < count; i++) encrypt(first + i + 1, keys, out + i * BLOCK);
}

static uint64_t *generate(uint64_t seed, uint64_t stream, uint64_t first, PhiloxRoom *room,
                          size_t count) {
  uint64_t keys[ROUNDS][2];
  for (uint64_t round = 0; round < ROUNDS; round++) {
    keys[round][0] = seed + round * 0x9E3779B97F4A7C15U;
    keys[round][1] = stream + round * 0xBB67AE8584CAA73BU;
  }
  size_t skipped = first % BLOCK;
  encrypt_all(keys, first / BLOCK, room->words, (skipped + count + BLOCK - 1) / BLOCK);
  return room->words + skipped;
}

uint64_t *philox_words(uint64_t seed, uint64_t first, PhiloxRoom *room, size_t count) {
  return generate(seed, STREAM_OF_WORDS, first, room, count);
}

/* The natural logarithm of a positive normal number. The C library's differs in the last bit
 * between versions and processors. For x = m 2^e with m near 1, this sums the series of
 * log m = 2 atanh((m - 1) / (m + 1)). */
static inline double logarithm(double x) {
  const uint64_t fraction_bits = (1ULL << 52) - 1;
  const FloatBits lowest = {M_SQRT1_2};
  uint64_t moved = (FloatBits){x}.bits + ((FloatBits){1}.bits - lowest.bits);
  double exponent =
      (FloatBits){.bits = moved >> 52 | (FloatBits){0x1p52}.bits}.number - (0x1p52 + 1023);
  double m = (FloatBits){.bits = (moved & fraction_bits) + lowest.bits}.number;
  double s = (m - 1) / (m + 1);
  double series = 0;
  for (int odd = 21; odd >= 1; odd -= 2) series = series * (s * s) + 1.0 / odd;
  return exponent * M_LN2 + 2 * s * series;
}

typedef struct {
  double above[DEGREE + 1], below[DEGREE + 1]; /* the highest power first */
} Rational;

static inline double evaluate(const Rational *f, double x) {
  double above = f->above[0];
  double below = f->below[0];
  for (int i = 1; i <= DEGREE; i++) {
    above = above * x + f->above[i];
    below = below * x + f->below[i];
  }
  return above / below;
}

/* The inverse of the normal distribution function in three pieces, to 16 digits: M. J. Wichura,
 * "Algorithm AS 241: the percentage points of the normal distribution" (1988). */
static const Rational centre = {
    {2.5090809287301226727e+3, 3.3430575583588128105e+4, 6.7265770927008700853e+4,
     4.5921953931549871457e+4, 1.3731693765509461125e+4, 1.9715909503065514427e+3,
     1.3314166789178437745e+2, 3.3871328727963666080e+0},
    {5.2264952788528545610e+3, 2.8729085735721942674e+4, 3.9307895800092710610e+4,
     2.1213794301586595867e+4, 5.3941960214247511077e+3, 6.8718700749205790830e+2,
     4.2313330701600911252e+1, 1}};
static const Rational tail = {
    {7.7454501427834140764e-4, 2.2723844989269184583e-2, 2.4178072517745061177e-1,
     1.2704582524523683826e+0, 3.6478483247632046050e+0, 5.7694972214606914055e+0,
     4.6303378461565452959e+0, 1.4234371107496835773e+0},
    {1.0507500716444168432e-9, 5.4759380849953449460e-4, 1.5198666563616457197e-2,
     1.4810397642748007459e-1, 6.8976733498510000455e-1, 1.6763848301838038494e+0,
     2.0531916266377588219e+0, 1}};
static const Rational far_tail = {
    {2.0103343992922881327e-7, 2.7115555687434875782e-5, 1.2426609473880784386e-3,
     2.6532189526576123093e-2, 2.9656057182850489123e-1, 1.7848265399172913358e+0,
     5.4637849111641143699e+0, 6.6579046435011037772e+0},
    {2.0442631033899397856e-15, 1.4215117583164458887e-7, 1.8463183175100546818e-5,
     7.8686913114561325910e-4, 1.4875361290850614853e-2, 1.3692988092273580531e-1,
     5.9983220655588793769e-1, 1}};

/* The top 52 bits pick one of as many equal parts of 0 to 1. Returns its middle, less a half. */
static inline double centred(uint64_t word) {
  return (FloatBits){.bits = word >> 12 | (FloatBits){1}.bits}.number - 1.5 + 0x1p-53;
}

/* All are first taken to lie in the centre. Those in the tails are then collected and done again,
 * so that each loop is vectorized. */
SIMD_CLONED static void invert(const uint64_t *words, double *out, size_t count) {
  double offsets[PHILOX_RUN] = {0};
  for (size_t i = 0; i < count; i++) {
    double q = offsets[i] = centred(words[i]);
    out[i] = q * evaluate(&centre, 0.180625 - q * q);
  }
  uint16_t places[PHILOX_RUN] = {0};
  size_t tails = 0;
  for (size_t i = 0; i < count; i++) {
    double q = offsets[i];
    places[tails] = (uint16_t)i;
    offsets[tails] = q;
    tails += fabs(q) > 0.425;
  }
  double depths[PHILOX_RUN];
  double magnitudes[PHILOX_RUN];
  for (size_t i = 0; i < tails; i++) {
    depths[i] = sqrt(-logarithm(0.5 - fabs(offsets[i])));
    magnitudes[i] = evaluate(&tail, depths[i] - 1.6);
  }
  for (size_t i = 0; i < tails; i++)
    out[places[i]] =
        copysign(depths[i] <= 5 ? magnitudes[i] : evaluate(&far_tail, depths[i] - 5), offsets[i]);
}

void philox_normals(uint64_t seed, uint64_t first, double *out, size_t count) {
  PhiloxRoom room;
  invert(generate(seed, STREAM_OF_NORMALS, first, &room, count), out, count);
}
