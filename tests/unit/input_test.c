#include <fcntl.h>
#include <pthread.h>
#include <pty.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <cmocka.h>

#include "launch/relay.h"
#include "launch/signals.h"
#include "prompt/input.h"

enum { TIMEOUT_SECONDS = 20, DELAY_MICROSECONDS = 50000 };

static int keys = -1;
static Buffer line;
static bool interrupts_next_read;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
ssize_t __real_read(int descriptor, void *bytes, size_t size);
ssize_t __wrap_read(int descriptor, void *bytes, size_t size);

/* Does what a terminal does at Ctrl-C. */
ssize_t __wrap_read(int descriptor, void *bytes, size_t size) {
  if (interrupts_next_read && tcflush(STDIN_FILENO, TCIFLUSH) == 0) raise(SIGINT);
  interrupts_next_read = false;
  return __real_read(descriptor, bytes, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void type(const char *text) {
  assert_int_equal(strlen(text), write(keys, text, strlen(text)));
}

static void assert_reads(const char *expected) {
  assert_int_equal(INPUT_LINE, input_read("", NULL, &line));
  assert_int_equal(strlen(expected), line.size);
  assert_memory_equal(expected, line.data, line.size);
}

static void *interrupt_later(void *unused) {
  usleep(DELAY_MICROSECONDS);
  raise(SIGINT);
  return unused;
}

/* A signal that another thread handles cuts no read short, like one that comes just before it. */
static void ctrl_c_ends_the_wait_without_interrupting_a_read(void **state) {
  (void)state;
  pthread_t thread;
  assert_int_equal(0, pthread_create(&thread, NULL, interrupt_later, NULL));
  assert_int_equal(INPUT_CANCELLED, input_read("", NULL, &line));
  pthread_join(thread, NULL);
}

/* Starts a child that reads a line from a terminal of its own, and types the text there. */
static pid_t start_reader(int *terminal, const char *text) {
  pid_t reader = forkpty(terminal, NULL, NULL, NULL);
  if (reader == 0) {
    alarm(TIMEOUT_SECONDS);
    signal(SIGHUP, SIG_IGN);
    relay_write(STDOUT_FILENO, "!", 1);
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO); /* and so there is no line editor */
    _exit(input_read("", NULL, &line));
  }
  char greeting = 0;
  assert_int_equal(1, __real_read(*terminal, &greeting, 1));
  assert_int_equal(strlen(text), write(*terminal, text, strlen(text)));
  return reader;
}

static void assert_reader_gets(Input expected, pid_t reader) {
  int status = -1;
  assert_int_equal(reader, waitpid(reader, &status, 0));
  assert_true(WIFEXITED(status));
  assert_int_equal(expected, WEXITSTATUS(status));
}

static void ctrl_c_may_take_back_the_keys_that_were_about_to_be_read(void **state) {
  (void)state;
  int terminal = -1;
  interrupts_next_read = true;
  pid_t reader = start_reader(&terminal, "x\n");
  interrupts_next_read = false;
  assert_reader_gets(INPUT_CANCELLED, reader);
  close(terminal);
}

static void a_hang_up_does_not_complete_half_a_line(void **state) {
  (void)state;
  int terminal = -1;
  pid_t reader = start_reader(&terminal, "half\4");
  usleep(DELAY_MICROSECONDS);
  close(terminal);
  assert_reader_gets(INPUT_ENDED, reader);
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
  alarm(TIMEOUT_SECONDS);
  /* The children come first: a process looks only once at what kind of input it has. */
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ctrl_c_may_take_back_the_keys_that_were_about_to_be_read),
      cmocka_unit_test(a_hang_up_does_not_complete_half_a_line),
      cmocka_unit_test(ctrl_c_ends_the_wait_without_interrupting_a_read),
      cmocka_unit_test(lines_that_stdio_holds_are_read_without_waiting)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
