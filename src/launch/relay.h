/* Output that keeps its order on the way through the launcher.
 *
 * A rank's output and the results of a statement reach the screen by different routes. So under a
 * front end, each rank ends a statement by writing a mark to both of its streams. The front end
 * relays the launcher's output without the marks, and shows results once it has seen them all. */
#ifndef MPILUA_LAUNCH_RELAY_H
#define MPILUA_LAUNCH_RELAY_H

#include <stddef.h>

#include "base/buffer.h"

enum { RELAY_MARK_SIZE = 16 };

/* The mark of the sitting whose socket has this path. */
void relay_make_mark(const char *socket_path, char mark[RELAY_MARK_SIZE]);

/* All of it, past stdio. */
void relay_write(int descriptor, const void *data, size_t size);

typedef struct {
  int from; /* -1 once it has ended */
  int to;
  const char *mark;
  long marks;    /* seen so far */
  bool mid_line; /* what was passed on last was no newline */
  Buffer held;   /* may be the start of a mark */
} Relay;

/* Reads once, and passes on all but the marks. */
void relay_read(Relay *relay);

#endif
