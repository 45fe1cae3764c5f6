#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "host/heap.h"

enum { BLOCKS = 150000, LARGEST = 300, ROUNDS = 2 };

static struct {
  unsigned char *data;
  size_t size;
} blocks[BLOCKS];

static void resize(size_t index, size_t size) {
  unsigned char expected[LARGEST];
  size_t old_size = blocks[index].size;
  unsigned char *data = heap_reallocate(NULL, blocks[index].data, old_size, size);
  assert_int_equal(size == 0, data == NULL);
  assert_int_equal(0, (uintptr_t)data % _Alignof(max_align_t));
  memset(expected, (int)(index % 251), sizeof expected);
  if (data) {
    assert_int_equal(0, memcmp(expected, data, old_size < size ? old_size : size));
    memcpy(data, expected, size);
  }
  blocks[index].data = data;
  blocks[index].size = size;
}

/* Freeing everything between rounds sends pages to other classes, and back to the system. */
static void blocks_keep_their_contents_and_never_overlap(void **state) {
  (void)state;
  unsigned seed = 1;
  for (int round = 0; round < ROUNDS; round++) {
    for (size_t step = 0; step < 2 * BLOCKS; step++)
      resize((size_t)rand_r(&seed) % BLOCKS, (size_t)rand_r(&seed) % (LARGEST >> round % 2));
    for (size_t index = 0; index < BLOCKS; index++) {
      resize(index, blocks[index].size);
      resize(index, 0);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(blocks_keep_their_contents_and_never_overlap)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
