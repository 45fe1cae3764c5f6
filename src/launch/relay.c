/* The end of a read that may be the start of a mark is held back until the next. */
#include "launch/relay.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { READ_SIZE = 65536, MARK_START = '\036' };

/* The folder's random name keeps data from looking like a mark; the newline gets the mark through
 * a launcher that passes on whole lines. */
void relay_make_mark(const char *socket_path, char mark[RELAY_MARK_SIZE]) {
  const char *name = strrchr(socket_path, '-');
  snprintf(mark, RELAY_MARK_SIZE, "%c%.7s\n", MARK_START, name ? name : "");
}

void relay_write(int descriptor, const void *data, size_t size) {
  const char *rest = data;
  while (size > 0) {
    ssize_t written = write(descriptor, rest, size);
    if (written >= 0) {
      rest += written;
      size -= (size_t)written;
    } else if (errno == EAGAIN) {
      poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

static void pass_on(Relay *relay, const unsigned char *from, const unsigned char *to) {
  if (from == to) return;
  relay_write(relay->to, from, (size_t)(to - from));
  relay->mid_line = to[-1] != '\n';
}

static void strip_marks(Relay *relay) {
  size_t length = strlen(relay->mark);
  const unsigned char *start = relay->held.data;
  const unsigned char *end = start + relay->held.size;
  const unsigned char *mark = NULL;
  while ((mark = memmem(start, (size_t)(end - start), relay->mark, length))) {
    pass_on(relay, start, mark);
    relay->marks++;
    start = mark + length;
  }
  size_t kept = (size_t)(end - start) < length ? (size_t)(end - start) : length;
  while (memcmp(end - kept, relay->mark, kept) != 0) kept--;
  pass_on(relay, start, end - kept);
  memmove(relay->held.data, end - kept, kept);
  relay->held.size = kept;
}

void relay_read(Relay *relay) {
  Buffer *held = &relay->held;
  bool has_room = buffer_reserve(held, READ_SIZE);
  ssize_t count = has_room ? read(relay->from, held->data + held->size, READ_SIZE) : 0;
  if (count > 0) {
    held->size += (size_t)count;
    strip_marks(relay);
  } else if (count == 0 || errno != EINTR) {
    relay_write(relay->to, held->data, held->size);
    buffer_free(held);
    close(relay->from);
    relay->from = -1;
  }
}
