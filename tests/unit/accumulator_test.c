/* The bounds that no job of a testable size reaches. tests/jobs checks the sums themselves. */
#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "array/accumulator.h"

/* The words of `term` as if `ranks` ranks had each given it. */
static Accumulator from_many_ranks(double term, int64_t ranks) {
  Accumulator sum = {0};
  accumulator_add_float(&sum, term);
  accumulator_carry(&sum);
  for (int i = 0; i < ACCUMULATOR_WORDS; i++)
    assert_false(__builtin_mul_overflow(sum.words[i], ranks, &sum.words[i]));
  return sum;
}

static void the_most_ranks_overflow_no_word(void **state) {
  (void)state;
  const double terms[] = {-0x1p-1074, 0x1.fffffffffffffp0, -0.1, DBL_MAX, -DBL_MAX, INFINITY};
  for (size_t i = 0; i < sizeof terms / sizeof *terms; i++) {
    Accumulator sum = from_many_ranks(terms[i], INT32_MAX);
    assert_true(accumulator_round(&sum) == terms[i] * INT32_MAX);
  }
}

static void carries_before_a_digit_can_overflow(void **state) {
  (void)state;
  enum { SO_FAR = (1 << 30) - 1 };
  const double term = 0x1.fffffffffffffp0;
  Accumulator sum = from_many_ranks(term, SO_FAR);
  sum.additions = SO_FAR;
  accumulator_add_float(&sum, term);
  for (int i = 0; i < ACCUMULATOR_DIGITS; i++) assert_in_range(sum.words[i], 0, UINT32_MAX);
  assert_true(accumulator_round(&sum) == term * 0x1p30);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_most_ranks_overflow_no_word),
                                     cmocka_unit_test(carries_before_a_digit_can_overflow)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
