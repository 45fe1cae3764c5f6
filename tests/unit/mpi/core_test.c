/* The core with no Lua in it, on real ranks. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "core/comm/runtime.h"
#include "core/message.h"
#include "core/scan.h"
#include "core/support/fatal.h"
#include "core/typed.h"

static Comm *world;

static Description describe(Call *call) {
  (void)call;
  return (Description){"test", "here", ""};
}

static void assert_ends_well(Call *call) {
  Buffer message = {0};
  assert_true(call_end(call, &message));
}

/* Concatenation, whose result shows the order of its operands. */
typedef struct {
  Cargo cargo;
  Parcel text;
  Buffer delivered;
} Word;

static Parcel *pack(Cargo *cargo) {
  return &CONTAINER_OF(cargo, Word, cargo)->text;
}

static void absorb(Cargo *cargo, Parcel *received, Placement placement) {
  Buffer *mine = &pack(cargo)->head;
  Buffer joined = {0};
  if (placement == RECEIVED_GOES_RIGHT) buffer_append(&joined, mine->data, mine->size);
  buffer_append(&joined, received->head.data, received->head.size);
  if (placement == RECEIVED_GOES_LEFT) buffer_append(&joined, mine->data, mine->size);
  buffer_free(mine);
  *mine = joined;
}

static void deliver(Cargo *cargo, Parcel *result) {
  buffer_append(&CONTAINER_OF(cargo, Word, cargo)->delivered, result->head.data, result->head.size);
}

static Word new_word(int audience, size_t letters) {
  Word word = {.cargo = {pack, absorb, deliver, audience}};
  for (size_t i = 0; i < letters; i++) buffer_format(&word.text.head, "%c", 'a' + world->rank);
  return word;
}

static void assert_spells(Buffer *text, int ranks, size_t letters) {
  assert_int_equal((size_t)ranks * letters, text->size);
  for (size_t i = 0; i < text->size; i++) assert_int_equal('a' + i / letters, text->data[i]);
  buffer_free(text);
}

static void pass_word(int audience, size_t letters, uint16_t flags) {
  Call call;
  Word word = new_word(audience, letters);
  call_begin(&call, world, "pass", describe);
  call.ballot.flags = flags | BALLOT_NEEDS_VERDICT;
  tree_pass(&call, &word.cargo);
  assert_ends_well(&call);
  bool listens = audience == EVERYONE || audience == world->rank;
  assert_spells(&word.delivered, listens ? world->size : 0, letters);
  parcel_free(&word.text);
}

static void a_pass_combines_in_rank_order_for_its_audience_only(void **state) {
  (void)state;
  for (int audience = EVERYONE; audience < world->size; audience++) {
    pass_word(audience, 1, 0);
    pass_word(audience, 1, BALLOT_COMBINES_ONCE);
    pass_word(audience, RIDE_CAPACITY + 1, 0);
    pass_word(audience, RIDE_CAPACITY + 1, BALLOT_COMBINES_ONCE);
  }
}

static void a_scan_combines_the_ranks_up_to_each(void **state) {
  (void)state;
  Call call;
  Word word = new_word(EVERYONE, 3);
  call_begin(&call, world, "scan", describe);
  assert_true(scan_cargo(&call, SCHEDULE_SCAN, &word.cargo));
  assert_ends_well(&call);
  assert_spells(&word.text.head, world->rank + 1, 3);
}

static void the_lowest_failure_reaches_every_rank(void **state) {
  (void)state;
  Call call;
  call_begin(&call, world, "fail", describe);
  int lowest = world->size / 2;
  if (world->rank >= lowest) call_fail(&call, "cause %d", world->rank);
  Buffer message = {0};
  Buffer expected = {0};
  assert_false(call_end(&call, &message));
  buffer_format(&expected, "here: test failed on rank %d: cause %d", lowest, lowest);
  assert_int_equal(expected.size, message.size);
  assert_memory_equal(expected.data, message.data, expected.size);
  buffer_free(&message);
  buffer_free(&expected);
}

/* Composes the maps x -> a x + b, with a and b in the halves of an element: it does not commute. */
static uint64_t compose(uint64_t first, uint64_t second) {
  uint32_t scale = (uint32_t)(second >> 32);
  return (uint64_t)(scale * (uint32_t)(first >> 32)) << 32 |
         (uint32_t)(scale * (uint32_t)first + (uint32_t)second);
}

static void compose_all(Typed *typed, void *out, const void *left, const void *right,
                        size_t count) {
  (void)typed;
  for (size_t i = 0; i < count; i++)
    ((uint64_t *)out)[i] = compose(((const uint64_t *)left)[i], ((const uint64_t *)right)[i]);
}

static uint64_t element_of(int rank, size_t index) {
  return (uint64_t)(2 * rank + 3) << 32 | (index + 7 * (size_t)rank);
}

static void reduce_in_place(int audience, size_t count) {
  uint64_t *elements = allocate_or_abort(count * sizeof(uint64_t));
  for (size_t i = 0; i < count; i++) elements[i] = element_of(world->rank, i);
  bool listens = audience == EVERYONE || audience == world->rank;
  Typed typed = {DTYPE_UINT64, count,         elements,   listens ? elements : NULL,
                 NULL,         BUILTIN_COUNT, compose_all};
  Call call;
  call_begin(&call, world, "reduce", describe);
  typed_reduce(&call, &typed, audience);
  assert_ends_well(&call);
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
  for (int audience = EVERYONE; audience < world->size; audience++)
    reduce_in_place(audience, (size_t)world->size * TYPED_PIECE / sizeof(uint64_t) + 1);
}

static void a_released_send_goes_on_without_its_memory(void **state) {
  (void)state;
  enum { BYTES = 3 * RIDE_CAPACITY };
  char *bytes = memset(allocate_or_abort(BYTES), 'a' + world->rank, BYTES);
  Message send = {0};
  parcel_add_piece(&send.parcel, bytes, BYTES);
  message_send(&send, world, (world->rank + 1) % world->size, 5, false);
  message_release(&send);
  free(memset(bytes, 0, BYTES));
  Message receive = {0};
  Absence absence;
  message_receive(&receive, world, ANY, ANY);
  assert_true(message_wait(&receive, &absence));
  Span piece = *parcel_pieces(&receive.arrival->parcel);
  assert_int_equal(BYTES, piece.size);
  assert_int_equal('a' + (world->rank + world->size - 1) % world->size,
                   ((char *)piece.data)[BYTES - 1]);
  message_release(&receive);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_pass_combines_in_rank_order_for_its_audience_only),
      cmocka_unit_test(a_scan_combines_the_ranks_up_to_each),
      cmocka_unit_test(the_lowest_failure_reaches_every_rank),
      cmocka_unit_test(halving_keeps_the_order_over_several_slabs),
      cmocka_unit_test(a_released_send_goes_on_without_its_memory)};
  runtime_start(MPI_THREAD_SINGLE);
  world = runtime_world();
  return cmocka_run_group_tests(tests, NULL, NULL);
}
