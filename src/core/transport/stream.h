/* Moves runs of bytes of any size from or to other ranks, cut into segments that MPI can count, a
 * few at a time. All sides must list the runs between them in the same order and sizes. */
#ifndef MPILUA_CORE_TRANSPORT_STREAM_H
#define MPILUA_CORE_TRANSPORT_STREAM_H

#include <mpi.h>

#include "base/buffer.h"
#include "base/list.h"

typedef enum { STREAM_SEND, STREAM_RECEIVE, STREAM_BROADCAST } StreamKind;

typedef struct Stream {
  MPI_Comm handle;
  int tag;
  StreamKind kind;
  size_t segment;
  bool is_expected; /* its receives are posted, so it may wait for room in the budget */
  void (*finished)(struct Stream *stream); /* optional; it may start the stream again or free it */

  bool is_active;
  bool is_pushed;
  Link link;
  Buffer runs;
  Buffer requests;
  size_t segments; /* of all the runs */
  size_t posted;
  size_t completed;
  size_t next_run;
  size_t next_offset;
} Stream;

/* `peer` is the root of a broadcast. */
void stream_add(Stream *stream, int peer, Span bytes);
/* Has it wait for a request that the caller has made. */
void stream_adopt(Stream *stream, MPI_Request request);
/* From here on every poll moves it along, until all that has been added is done. It is then empty,
 * and can be used again. An active one goes on with what has been added since. */
void stream_start(Stream *stream);
/* Posts all its segments, so that they move while this rank is blocked inside MPI. The caller has
 * checked the budget. It does not start the stream. */
void stream_push(Stream *stream);
/* For a receiving stream whose sender will send nothing. */
void stream_cancel(Stream *stream);

void stream_poll(void);
bool stream_any_active(void);

#endif
