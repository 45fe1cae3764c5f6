#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/kernel.h"

/* Long enough for the widest unrolled vector loop and every length of its tail. */
enum { MOST = 140, ROOM = MOST * 16 + 2, GUARD = 0x5a };

static uint64_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return state ^ state >> 29;
}

static uint64_t read_integer(Dtype dtype, const unsigned char *element) {
  uint8_t u8 = *element;
  uint16_t u16 = 0;
  uint32_t u32 = 0;
  uint64_t u64 = 0;
  size_t size = dtype_size(dtype);
  memcpy(size == 1   ? (void *)&u8
         : size == 2 ? (void *)&u16
         : size == 4 ? (void *)&u32
                     : &u64,
         element, size);
  return size == 1 ? u8 : u16 | u32 | u64;
}

static uint64_t integer_oracle(Builtin builtin, Dtype dtype, uint64_t a, uint64_t b) {
  uint64_t mask = UINT64_MAX >> (64 - 8 * dtype_size(dtype));
  uint64_t sign = dtype <= DTYPE_INT64 ? mask / 2 + 1 : 0;
  switch (builtin) {
  case BUILTIN_SUM: return (a + b) & mask;
  case BUILTIN_PROD: return a * b & mask;
  case BUILTIN_MIN: return (a ^ sign) < (b ^ sign) ? a : b;
  case BUILTIN_MAX: return (a ^ sign) > (b ^ sign) ? a : b;
  case BUILTIN_LAND: return a && b;
  case BUILTIN_LOR: return a || b;
  case BUILTIN_LXOR: return !a != !b;
  case BUILTIN_BAND: return a & b;
  case BUILTIN_BOR: return a | b;
  default: return a ^ b;
  }
}

/* At an odd address. `alias` is the operand that the result overwrites, or 2 for neither. */
static void check_integers(Builtin builtin, Dtype dtype, size_t count, int alias) {
  size_t size = dtype_size(dtype);
  unsigned char operands[2][ROOM];
  unsigned char out[ROOM];
  for (size_t i = 0; i < count; i++)
    for (int side = 0; side < 2; side++) {
      uint64_t value = next_random() % 3 ? next_random() : 0;
      memcpy(operands[side] + 1 + i * size, &value, size);
    }
  memset(out, GUARD, sizeof out);
  if (alias < 2) memcpy(out + 1, operands[alias] + 1, count * size);
  kernel_for(builtin, dtype)(out + 1, (alias == 0 ? out : operands[0]) + 1,
                             (alias == 1 ? out : operands[1]) + 1, count);
  for (size_t at = 1; at < count * size + 1; at += size)
    assert_int_equal(read_integer(dtype, out + at),
                     integer_oracle(builtin, dtype, read_integer(dtype, operands[0] + at),
                                    read_integer(dtype, operands[1] + at)));
  assert_int_equal(out[1 + count * size], GUARD);
}

static void integers_at_every_length(void **state) {
  (void)state;
  for (Builtin builtin = BUILTIN_SUM; builtin <= BUILTIN_BXOR; builtin++)
    for (Dtype dtype = DTYPE_INT8; dtype <= DTYPE_UINT64; dtype++)
      for (size_t count = 0; count <= MOST; count++)
        check_integers(builtin, dtype, count, (int)(count % 3));
}

static double extreme_oracle(Builtin builtin, double a, double b) {
  if (isnan(a)) return a;
  if (isnan(b)) return b;
  bool b_is_less = a == b ? signbit(b) && !signbit(a) : b < a;
  return b_is_less == (builtin == BUILTIN_MIN) ? b : a;
}

static void extremes_of_special_floats(void **state) {
  (void)state;
  const double values[] = {NAN, -NAN, -INFINITY, -1.5, -0x1p-149, -0.0, 0.0, 2, INFINITY};
  enum { VALUES = sizeof values / sizeof *values, PAIRS = VALUES * VALUES };
  for (Builtin builtin = BUILTIN_MIN; builtin <= BUILTIN_MAX; builtin++) {
    double wide[3][PAIRS];
    float narrow[3][PAIRS];
    for (int i = 0; i < PAIRS; i++) {
      wide[0][i] = values[i / VALUES];
      wide[1][i] = values[i % VALUES];
      wide[2][i] = extreme_oracle(builtin, wide[0][i], wide[1][i]);
      for (int row = 0; row < 3; row++) narrow[row][i] = (float)wide[row][i];
    }
    kernel_for(builtin, DTYPE_FLOAT64)(wide[0], wide[0], wide[1], PAIRS);
    kernel_for(builtin, DTYPE_FLOAT32)(narrow[1], narrow[0], narrow[1], PAIRS);
    assert_memory_equal(wide[0], wide[2], sizeof wide[0]);
    assert_memory_equal(narrow[1], narrow[2], sizeof narrow[0]);
  }
}

static void complex_product_in_place(void **state) {
  (void)state;
  double left[MOST][2];
  for (int i = 0; i < MOST; i++) memcpy(left[i], (double[]){i, 2}, sizeof left[i]);
  kernel_for(BUILTIN_PROD, DTYPE_COMPLEX128)(left, left, left, MOST);
  for (int i = 0; i < MOST; i++) assert_true(left[i][0] == i * i - 4 && left[i][1] == 4 * i);
}

static void only_meaningful_pairs_have_kernels(void **state) {
  (void)state;
  for (Dtype dtype = DTYPE_FLOAT32; dtype < DTYPE_COUNT; dtype++)
    for (Builtin builtin = BUILTIN_SUM; builtin <= BUILTIN_COUNT; builtin++) {
      bool meaningful = dtype == DTYPE_BOOL ? builtin >= BUILTIN_LAND && builtin <= BUILTIN_LXOR
                        : dtype_is_complex(dtype) ? builtin <= BUILTIN_PROD
                                                  : builtin <= BUILTIN_MAX;
      assert_int_equal(kernel_for(builtin, dtype) != NULL, meaningful);
    }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(integers_at_every_length),
                                     cmocka_unit_test(extremes_of_special_floats),
                                     cmocka_unit_test(complex_product_in_place),
                                     cmocka_unit_test(only_meaningful_pairs_have_kernels)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
