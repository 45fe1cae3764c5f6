#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "launch/signals.h"
#include "prompt/input.h"

enum { TIMEOUT_SECONDS = 20, DELAY_MICROSECONDS = 50000 };

static int keys = -1;
static Buffer line;

static void type(const char *text) {
  assert_int_equal(strlen(text), write(keys, text, strlen(text)));
}

static void assert_reads(const char *expected) {
  assert_int_equal(INPUT_LINE, input_read("", NULL, &line));
  assert_int_equal(strlen(expected), line.size);
  assert_memory_equal(expected, line.data, line.size);
}

static void *raise_later(void *number) {
  usleep(DELAY_MICROSECONDS);
  raise(*(int *)number);
  return NULL;
}

/* A signal that another thread handles cuts no read short, like one that comes just before it. */
static Input read_until_signal(int number) {
  pthread_t thread;
  assert_int_equal(0, pthread_create(&thread, NULL, raise_later, &number));
  Input input = input_read("", NULL, &line);
  pthread_join(thread, NULL);
  return input;
}

static void a_signal_ends_the_wait_without_interrupting_a_read(void **state) {
  (void)state;
  assert_int_equal(INPUT_CANCELLED, read_until_signal(SIGINT));
  assert_int_equal(INPUT_ENDED, read_until_signal(SIGCHLD));
}

static void lines_that_stdio_holds_are_read_without_waiting(void **state) {
  (void)state;
  type("#first\nsecond\n");
  assert_int_equal('#', getchar());
  assert_reads("first");
  assert_reads("second");
}

int main(void) {
  int ends[2];
  if (pipe(ends) != 0 || dup2(ends[0], STDIN_FILENO) < 0) return 1;
  keys = ends[1];
  signals_catch(SIGINT, true);
  signals_catch(SIGCHLD, true);
  alarm(TIMEOUT_SECONDS);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_signal_ends_the_wait_without_interrupting_a_read),
      cmocka_unit_test(lines_that_stdio_holds_are_read_without_waiting)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
