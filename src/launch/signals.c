/* A handler sets a flag, and writes to an eventfd that every poll watches. */
#include "launch/signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 4 };

static struct {
  bool caught;
  atomic_bool arrived;
  void (*also)(int);
  struct sigaction previous;
} signals[NSIG];

/* Wakes a poll that starts just after the signal, or that runs in another thread. */
static int wakeup = -1;

static void note(int number) {
  int saved_errno = errno;
  signals[number].arrived = true;
  eventfd_write(wakeup, 1);
  if (signals[number].also) signals[number].also(number);
  errno = saved_errno;
}

void signals_catch(int number, bool interrupts) {
  if (wakeup < 0) wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  struct sigaction action = {.sa_handler = note, .sa_flags = interrupts ? 0 : SA_RESTART};
  sigaction(number, &action, signals[number].caught ? NULL : &signals[number].previous);
  signals[number].caught = true;
}

void signals_also_call(int number, void (*handler)(int)) {
  signals[number].also = handler;
}

void signals_release(void) {
  for (int number = 1; number < NSIG; number++) {
    if (signals[number].caught) sigaction(number, &signals[number].previous, NULL);
    signals[number].caught = false;
    signals[number].also = NULL;
  }
  if (wakeup >= 0) close(wakeup);
  wakeup = -1;
}

bool signals_take(int number) {
  return atomic_exchange(&signals[number].arrived, false);
}

unsigned signals_poll(const int *descriptors, int count, int milliseconds) {
  struct pollfd watched[MOST_DESCRIPTORS + 1];
  for (int i = 0; i <= count; i++)
    watched[i] = (struct pollfd){.fd = i < count ? descriptors[i] : wakeup, .events = POLLIN};
  if (poll(watched, (nfds_t)count + 1, milliseconds) <= 0) return 0;
  eventfd_t writes = 0;
  if (watched[count].revents) eventfd_read(wakeup, &writes);
  unsigned readable = 0;
  for (int i = 0; i < count; i++)
    if (watched[i].revents) readable |= 1U << i;
  return readable;
}
