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

static bool is_open;
static int terminal = -1;

/* Ctrl-C takes back the keys that poll has just reported. O_NONBLOCK on standard input would reach
 * every process that shares it, so our terminal is opened a second time. */
static bool open_input(void) {
  if ((fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_WRONLY) return false;
  if (tcgetsid(STDIN_FILENO) == getsid(0))
    terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (terminal < 0 && isatty(STDIN_FILENO)) terminal = STDIN_FILENO;
  return true;
}

/* No function tells this, but glibc's getc_unlocked compiles the same test into its callers. */
static bool stdio_holds_input(void) {
  return stdin->_IO_read_ptr < stdin->_IO_read_end;
}

static int after_failure(void) {
  return errno == EINTR || errno == EAGAIN ? KEY_NONE : KEY_LOST;
}

/* A terminal that has hung up reads like Ctrl-D, but no longer counts as a terminal. */
static int read_terminal(void) {
  unsigned char byte = 0;
  ssize_t count = read(terminal, &byte, 1);
  if (count < 0) return after_failure();
  if (count == 1) return byte;
  return isatty(terminal) ? KEY_ENDED : KEY_LOST;
}

static int read_stream(void) {
  clearerr(stdin);
  int byte = getchar();
  if (byte != EOF) return byte;
  return feof(stdin) ? KEY_ENDED : after_failure();
}

int keys_next(void) {
  if (stdio_holds_input()) return getchar();
  is_open = is_open || open_input();
  if (!is_open) return KEY_LOST;
  if (signals_take(SIGINT)) return KEY_CANCELLED;
  unsigned ready = signals_poll((int[]){STDIN_FILENO, front_end_link()}, 2, -1);
  /* Keys that have come together with Ctrl-C belong to the next line. */
  if (signals_take(SIGINT)) return KEY_CANCELLED;
  if (ready & READY_JOB_ENDED) return KEY_LOST;
  if (!(ready & READY_INPUT)) return KEY_NONE;
  return terminal >= 0 ? read_terminal() : read_stream();
}
