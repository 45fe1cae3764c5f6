#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/map.h"

enum { KEYS = 300, STEPS = 100000 };

/* Keys that differ only in their upper half, or only in their lower, as those of a mailbox do. */
static uint64_t key_of(size_t index) {
  return index % 2 ? (uint64_t)index << 32 : index;
}

static void behaves_like_a_plain_array(void **state) {
  (void)state;
  static char items[KEYS];
  void *model[KEYS] = {0};
  Map map = {0};
  unsigned seed = 1;
  for (int step = 0; step < STEPS; step++) {
    size_t index = (size_t)rand_r(&seed) % KEYS;
    assert_ptr_equal(model[index], map_get(&map, key_of(index)));
    void *value = rand_r(&seed) % 2 ? &items[rand_r(&seed) % KEYS] : NULL;
    if (value)
      assert_true(map_put(&map, key_of(index), value));
    else
      assert_ptr_equal(model[index], map_remove(&map, key_of(index)));
    model[index] = value;
  }
  size_t present = 0;
  for (size_t index = 0; index < KEYS; index++) present += model[index] != NULL;
  assert_int_equal(present, map.count);
  for (size_t cursor = 0; map_next(&map, &cursor);) present--;
  assert_int_equal(0, present);
  map_free(&map);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(behaves_like_a_plain_array)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
