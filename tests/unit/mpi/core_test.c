/* The core with no Lua in it, on real ranks. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "core/coll/array_reduce.h"
#include "core/coll/run.h"
#include "core/coll/scan.h"
#include "core/comm/await.h"
#include "core/comm/runtime.h"
#include "core/comm/transfer.h"
#include "core/support/fatal.h"

static Comm *world;

static Description describe(Collective *collective) {
  (void)collective;
  return (Description){"test", "here", ""};
}

static void assert_ends_well(Collective *collective) {
  run_wait(collective);
  assert_int_equal(0, collective->error.size);
}

/* Concatenation, whose result shows the order of its operands. */
typedef struct {
  Collective collective;
  Operand operand;
  int root;
  Reduce reduce;
  Scan scan;
  Payload text;
  Buffer delivered;
} Word;

static Payload *get(Operand *operand) {
  return &CONTAINER_OF(operand, Word, operand)->text;
}

static void combine(Operand *operand, Payload *received, Placement placement) {
  Buffer *mine = &get(operand)->head;
  Buffer joined = {0};
  if (placement == RECEIVED_GOES_RIGHT) buffer_append(&joined, mine->data, mine->size);
  buffer_append(&joined, received->head.data, received->head.size);
  if (placement == RECEIVED_GOES_LEFT) buffer_append(&joined, mine->data, mine->size);
  buffer_free(mine);
  *mine = joined;
}

static void deliver(Operand *operand, Payload *result) {
  const Buffer *text = &(result ? result : get(operand))->head;
  buffer_append(&CONTAINER_OF(operand, Word, operand)->delivered, text->data, text->size);
}

static void init_word(Word *word, int root, size_t letters) {
  *word = (Word){.operand = {get, combine, deliver}, .root = root};
  for (size_t i = 0; i < letters; i++) buffer_format(&word->text.head, "%c", 'a' + world->rank);
  run_init(&word->collective, world, "word", describe);
}

static void assert_spells(Buffer *text, int ranks, size_t letters) {
  assert_int_equal((size_t)ranks * letters, text->size);
  for (size_t i = 0; i < text->size; i++) assert_int_equal('a' + i / letters, text->data[i]);
  buffer_free(text);
}

static bool reduce_word(Collective *collective) {
  Word *word = (Word *)collective;
  return reduce_run(collective, &word->reduce, &word->operand, word->root);
}

static void reductions_under_way_together_combine_in_rank_order_for_their_roots(void **state) {
  (void)state;
  enum { FORMS = 4 };
  const size_t letters[FORMS] = {1, 1, EAGER_CAPACITY + 1, EAGER_CAPACITY + 1};
  for (int root = EVERYONE; root < world->size; root++) {
    Word words[FORMS];
    for (int i = 0; i < FORMS; i++) {
      init_word(&words[i], root, letters[i]);
      words[i].collective.ballot.flags = BALLOT_NEEDS_VERDICT | (i % 2 ? BALLOT_UP_THE_TREE : 0);
      run_start(&words[i].collective, reduce_word);
    }
    for (int turn = 0; turn < FORMS; turn++) {
      int i = (turn + world->rank) % FORMS;
      assert_ends_well(&words[i].collective);
      bool listens = root == EVERYONE || root == world->rank;
      assert_spells(&words[i].delivered, listens ? world->size : 0, letters[i]);
      payload_free(&words[i].text);
    }
  }
}

static bool scan_word(Collective *collective) {
  Word *word = (Word *)collective;
  return scan_run(collective, &word->scan, &word->operand, SCHEDULE_SCAN);
}

static void a_scan_combines_the_ranks_up_to_each(void **state) {
  (void)state;
  Word word;
  init_word(&word, EVERYONE, 3);
  run_start(&word.collective, scan_word);
  assert_ends_well(&word.collective);
  assert_spells(&word.text.head, world->rank + 1, 3);
}

static void the_lowest_failure_reaches_every_rank(void **state) {
  (void)state;
  Word word;
  Collective *collective = &word.collective;
  init_word(&word, EVERYONE, 0);
  int lowest = world->size / 2;
  if (world->rank >= lowest) collective_fail(collective, "cause %d", world->rank);
  run_start(collective, reduce_word);
  run_wait(collective);
  Buffer expected = {0};
  buffer_format(&expected, "here: test failed on rank %d: cause %d", lowest, lowest);
  assert_int_equal(expected.size, collective->error.size);
  assert_memory_equal(expected.data, collective->error.data, expected.size);
  run_free(collective);
  buffer_free(&expected);
  payload_free(&word.text);
}

/* Composes the maps x -> a x + b, with a and b in the halves of an element: it does not commute. */
static uint64_t compose(uint64_t first, uint64_t second) {
  uint32_t scale = (uint32_t)(second >> 32);
  return (uint64_t)(scale * (uint32_t)(first >> 32)) << 32 |
         (uint32_t)(scale * (uint32_t)first + (uint32_t)second);
}

static void compose_all(ArrayReduction *reduction, void *out, const void *left, const void *right,
                        size_t count) {
  (void)reduction;
  for (size_t i = 0; i < count; i++)
    ((uint64_t *)out)[i] = compose(((const uint64_t *)left)[i], ((const uint64_t *)right)[i]);
}

static uint64_t element_of(int rank, size_t index) {
  return (uint64_t)(2 * rank + 3) << 32 | (index + 7 * (size_t)rank);
}

typedef struct {
  Collective collective;
  ArrayReduction arrays;
} Elements;

static bool reduce_elements(Collective *collective) {
  return array_reduce_run(&((Elements *)collective)->arrays);
}

static void reduce_in_place(int root, size_t count) {
  uint64_t *elements = allocate_or_abort(count * sizeof(uint64_t));
  for (size_t i = 0; i < count; i++) elements[i] = element_of(world->rank, i);
  bool listens = root == EVERYONE || root == world->rank;
  Elements all = {.arrays = {&all.collective, SCHEDULE_REDUCE, root, DTYPE_UINT64,
                             count * sizeof(uint64_t), (char *)elements,
                             listens ? (char *)elements : NULL, .builtin = BUILTIN_COUNT,
                             .combine = compose_all}};
  run_init(&all.collective, world, "reduce", describe);
  run_start(&all.collective, reduce_elements);
  assert_ends_well(&all.collective);
  for (size_t i = 0; i < count; i++) {
    uint64_t expected = element_of(listens ? 0 : world->rank, i);
    for (int rank = 1; listens && rank < world->size; rank++)
      expected = compose(expected, element_of(rank, i));
    assert_int_equal(expected, elements[i]);
  }
  free(elements);
}

static void halving_keeps_the_order_over_several_slabs(void **state) {
  (void)state;
  for (int root = EVERYONE; root < world->size; root++)
    reduce_in_place(root, (size_t)world->size * ARRAY_PIECE / sizeof(uint64_t) + 1);
}

static void a_released_send_goes_on_without_its_memory(void **state) {
  (void)state;
  enum { BYTES = 3 * EAGER_CAPACITY };
  char *bytes = memset(allocate_or_abort(BYTES), 'a' + world->rank, BYTES);
  Transfer send = {.operation.kind = &transfer_kind};
  payload_add_piece(&send.payload, bytes, BYTES);
  transfer_send(&send, world, (world->rank + 1) % world->size, 5, 0);
  transfer_release(&send);
  free(memset(bytes, 0, BYTES));
  Transfer receive = {.operation.kind = &transfer_kind};
  Absence absence;
  transfer_receive(&receive, world, ANY, ANY);
  assert_true(await_operation(&receive.operation, &absence));
  Span piece = *payload_pieces(&receive.message->payload);
  assert_int_equal(BYTES, piece.size);
  assert_int_equal('a' + (world->rank + world->size - 1) % world->size,
                   ((char *)piece.data)[BYTES - 1]);
  transfer_release(&receive);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(reductions_under_way_together_combine_in_rank_order_for_their_roots),
      cmocka_unit_test(a_scan_combines_the_ranks_up_to_each),
      cmocka_unit_test(the_lowest_failure_reaches_every_rank),
      cmocka_unit_test(halving_keeps_the_order_over_several_slabs),
      cmocka_unit_test(a_released_send_goes_on_without_its_memory)};
  runtime_start(MPI_THREAD_SINGLE);
  world = runtime_world();
  return cmocka_run_group_tests(tests, NULL, NULL);
}
