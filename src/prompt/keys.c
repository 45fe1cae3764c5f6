/* A read misses a signal that comes just before it blocks. So poll does the waiting, and the read
 * that follows never blocks. */
#include "prompt/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "launch/front_end.h"
#include "launch/signals.h"

enum { READY_INPUT = 1, READY_JOB_ENDED = 2 };

/* Ctrl-C takes back the keys that poll has just reported. O_NONBLOCK on standard input would reach
 * every process that shares it, so our terminal is opened a second time. */
static int terminal(void) {
  static int own = -1;
  if (tcgetsid(STDIN_FILENO) != getsid(0)) return STDIN_FILENO;
  if (own < 0) own = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  return own < 0 ? STDIN_FILENO : own;
}

static int after_failure(void) {
  return errno == EINTR || errno == EAGAIN ? KEY_NONE : KEY_ENDED;
}

static int read_terminal(void) {
  unsigned char byte = 0;
  ssize_t count = read(terminal(), &byte, 1);
  if (count < 0) return after_failure();
  return count == 1 ? byte : KEY_ENDED;
}

static int read_stream(void) {
  clearerr(stdin);
  int byte = getchar();
  if (byte != EOF) return byte;
  return feof(stdin) ? KEY_ENDED : after_failure();
}

int keys_next(void) {
  if ((fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_WRONLY) return KEY_ENDED;
  if (signals_take(SIGINT)) return KEY_CANCELLED;
  unsigned ready = signals_poll((int[]){STDIN_FILENO, front_end_link()}, 2, -1);
  /* Keys that have come together with Ctrl-C belong to the next line. */
  if (signals_take(SIGINT)) return KEY_CANCELLED;
  if (ready & READY_JOB_ENDED) return KEY_ENDED;
  if (!(ready & READY_INPUT)) return KEY_NONE;
  return isatty(STDIN_FILENO) ? read_terminal() : read_stream();
}
