#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/checksum.h"

/* The definition, a bit at a time. */
static uint32_t by_definition(const unsigned char *bytes, size_t size) {
  uint32_t state = UINT32_MAX;
  for (size_t bit = 0; bit < 8 * size; bit++) {
    uint32_t feedback = (state ^ (uint32_t)(bytes[bit / 8] >> bit % 8)) & 1;
    state = (state >> 1) ^ (feedback * 0x82F63B78);
  }
  return ~state;
}

static void gives_the_check_value_of_crc32c(void **state) {
  (void)state;
  assert_int_equal(checksum_update(0, "123456789", 9), 0xE3069283);
  assert_int_equal(checksum_update(0, "", 0), 0);
}

static void follows_the_definition_wherever_the_input_is_cut(void **state) {
  (void)state;
  unsigned char bytes[300];
  for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (unsigned char)(i * i * 31 + i / 3);
  uint32_t whole = by_definition(bytes, sizeof bytes);
  for (size_t cut = 0; cut <= sizeof bytes; cut++) {
    uint32_t first = by_definition(bytes, cut);
    assert_int_equal(checksum_update(0, bytes, cut), first);
    assert_int_equal(checksum_update_portably(0, bytes, cut), first);
    assert_int_equal(checksum_update(first, bytes + cut, sizeof bytes - cut), whole);
    assert_int_equal(checksum_update_portably(first, bytes + cut, sizeof bytes - cut), whole);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(gives_the_check_value_of_crc32c),
      cmocka_unit_test(follows_the_definition_wherever_the_input_is_cut)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
