#include "array/extreme.h"

#include <math.h>
#include <string.h>

#include "base/simd.h"

enum { LANE_BYTES = 128, ROWS = 4 };

#define BETTER(order, a, b) ((b)order(a) ? (b) : (a))

/* A step takes four rows of lanes. The last one overlaps the one before, which does no harm. */
#define EXTREME(name, Type, Flags, order, is_float)                                                \
  SIMD_CLONED static bool name(void *out, const void *elements, size_t count) {                    \
    enum { LANES = LANE_BYTES / sizeof(Type), STEP = ROWS * LANES };                               \
    if (count < STEP) return false;                                                                \
    Type best[LANES];                                                                              \
    Flags nans[LANES] = {0};                                                                       \
    memcpy(best, elements, sizeof best);                                                           \
    for (size_t first = 0; first < count; first += STEP) {                                         \
      const Type *in = (const Type *)elements + (count - first < STEP ? count - STEP : first);     \
      _Pragma("GCC unroll 4") for (size_t i = 0; i < LANES; i++) {                                 \
        Type x[ROWS] = {in[i], in[i + LANES], in[i + 2 * LANES], in[i + 3 * LANES]};               \
        Type one = BETTER(order, x[0], x[1]);                                                      \
        Type other = BETTER(order, x[2], x[3]);                                                    \
        one = BETTER(order, one, other);                                                           \
        best[i] = BETTER(order, best[i], one);                                                     \
        if (is_float)                                                                              \
          nans[i] |= -(Flags)(isunordered((double)x[0], (double)x[1]) |                            \
                              isunordered((double)x[2], (double)x[3]));                            \
      }                                                                                            \
    }                                                                                              \
    for (size_t lanes = LANES / 2; lanes > 0; lanes /= 2)                                          \
      for (size_t i = 0; i < lanes; i++) {                                                         \
        best[i] = BETTER(order, best[i], best[i + lanes]);                                         \
        nans[i] |= nans[i + lanes];                                                                \
      }                                                                                            \
    if ((is_float) && (nans[0] || best[0] == 0)) return false;                                     \
    memcpy(out, best, sizeof *best);                                                               \
    return true;                                                                                   \
  }

#define EXTREMES(name, Type, Flags, is_float)                                                      \
  EXTREME(least_##name, Type, Flags, <, is_float)                                                  \
  EXTREME(greatest_##name, Type, Flags, >, is_float)

#define OF_INTEGERS(name, Type, dtype) EXTREMES(name, Type, Type, false)
FOR_INTEGER_DTYPES(OF_INTEGERS)
EXTREMES(float32, float, int32_t, true)
EXTREMES(float64, double, int64_t, true)

#define ENTRY(name, Type, dtype) [dtype] = {least_##name, greatest_##name},

Extreme extreme_for(Builtin builtin, Dtype dtype) {
  static const Extreme extremes[DTYPE_COUNT][2] = {FOR_REAL_DTYPES(ENTRY)};
  if (builtin != BUILTIN_MIN && builtin != BUILTIN_MAX) return NULL;
  return extremes[dtype][builtin == BUILTIN_MAX];
}
