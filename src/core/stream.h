/* Moves runs of bytes of any size from or to other ranks, cut into segments that MPI can count.
 * Both sides must list the runs between them in the same order and with the same sizes. */
#ifndef MPILUA_CORE_STREAM_H
#define MPILUA_CORE_STREAM_H

#include <mpi.h>

#include "base/buffer.h"
#include "base/list.h"

typedef struct Stream {
  MPI_Comm channel;
  int tag;
  bool sending;
  size_t segment;
  void (*finished)(struct Stream *stream); /* optional; it may start the stream again or free it */

  bool active;
  Link link;
  Buffer runs;
  size_t segments; /* of all the runs */
  size_t next_run;
  size_t next_offset;
  MPI_Request *window;
  size_t posted;
  size_t completed;
} Stream;

void stream_add(Stream *stream, int peer, Span bytes);
/* From here on every wait moves it along. An empty stream finishes in the next poll. */
void stream_start(Stream *stream);
/* For a receiving stream whose sender will send nothing. */
void stream_cancel(Stream *stream);

void stream_poll(void);
bool stream_any_active(void);

#endif
