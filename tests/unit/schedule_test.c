#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/partition.h"
#include "base/schedule.h"

enum { MOST_RANKS = 70 };

/* The ranks whose values have gone into a partial result. */
typedef struct {
  int first;
  int last;
} Cover;

static Cover combine(Cover mine, Cover received, Placement placement) {
  if (placement == RECEIVED_REPLACES) return received;
  Cover left = placement == RECEIVED_GOES_RIGHT ? mine : received;
  Cover right = placement == RECEIVED_GOES_RIGHT ? received : mine;
  assert_int_equal(left.last + 1, right.first);
  return (Cover){left.first, right.last};
}

static void run(Schedule schedule, int size, Cover *covers) {
  for (int rank = 0; rank < size; rank++) covers[rank] = (Cover){rank, rank};
  for (int round = 0; round < schedule_rounds(schedule, size); round++) {
    Cover before[MOST_RANKS];
    memcpy(before, covers, (size_t)size * sizeof(Cover));
    for (int rank = 0; rank < size; rank++) {
      Step step = schedule_step(schedule, size, rank, round);
      if (step.send_to != NOBODY)
        assert_int_equal(rank, schedule_step(schedule, size, step.send_to, round).receive_from);
      if (step.receive_from == NOBODY) continue;
      assert_int_equal(rank, schedule_step(schedule, size, step.receive_from, round).send_to);
      covers[rank] = combine(before[rank], before[step.receive_from], step.placement);
    }
  }
}

static void assert_covers(Cover cover, int last) {
  assert_int_equal(0, cover.first);
  assert_int_equal(last, cover.last);
}

static void every_schedule_combines_adjacent_ranks_in_order(void **state) {
  (void)state;
  for (int size = 1; size <= MOST_RANKS; size++) {
    Cover covers[MOST_RANKS];
    run(SCHEDULE_REDUCE, size, covers);
    assert_covers(covers[0], size - 1);
    run(SCHEDULE_SCAN, size, covers);
    for (int rank = 0; rank < size; rank++) assert_covers(covers[rank], rank);
    run(SCHEDULE_EXSCAN, size, covers);
    for (int rank = 1; rank < size; rank++) assert_covers(covers[rank], rank - 1);
  }
}

static void nothing_overflows_at_the_most_ranks(void **state) {
  (void)state;
  assert_int_equal(31, schedule_rounds(SCHEDULE_REDUCE, INT_MAX));
  assert_int_equal(NOBODY, schedule_step(SCHEDULE_SCAN, INT_MAX, INT_MAX - 1, 30).send_to);
  assert_int_equal(INT64_MAX, partition_start(INT64_MAX, INT_MAX, INT_MAX));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_schedule_combines_adjacent_ranks_in_order),
      cmocka_unit_test(nothing_overflows_at_the_most_ranks)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
