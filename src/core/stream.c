#include "core/stream.h"

#include <stdlib.h>

#include "core/progress.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"

/* MPICH aborts once some 260,000 requests exist. */
enum { WINDOW = 256 };

typedef struct {
  Span bytes;
  int peer;
} Run;

static Link active_streams = {&active_streams, &active_streams};

void stream_add(Stream *stream, int peer, Span bytes) {
  if (bytes.size == 0) return;
  fatal_check_memory(buffer_append(&stream->runs, &(Run){bytes, peer}, sizeof(Run)));
  stream->segments += (bytes.size - 1) / stream->segment + 1;
}

static void post_segment(Stream *stream) {
  const Run *run = (Run *)(void *)stream->runs.data + stream->next_run;
  size_t left = run->bytes.size - stream->next_offset;
  size_t size = left < stream->segment ? left : stream->segment;
  char *data = (char *)run->bytes.data + stream->next_offset;
  MPI_Request *request = &stream->window[stream->posted++ % WINDOW];
  if (stream->sending) {
    fatal_check_mpi(
        MPI_Isend(data, (int)size, MPI_BYTE, run->peer, stream->tag, stream->channel, request));
    counters.messages++;
    counters.bytes += size;
  } else {
    fatal_check_mpi(
        MPI_Irecv(data, (int)size, MPI_BYTE, run->peer, stream->tag, stream->channel, request));
  }
  stream->next_run += size == left;
  stream->next_offset = size == left ? 0 : stream->next_offset + size;
}

static void fill_window(Stream *stream) {
  while (stream->posted < stream->segments && stream->posted - stream->completed < WINDOW)
    post_segment(stream);
}

void stream_start(Stream *stream) {
  size_t slots = stream->segments < WINDOW ? stream->segments : WINDOW;
  stream->window = allocate_or_abort(slots * sizeof(MPI_Request));
  stream->active = true;
  list_append(&active_streams, &stream->link);
  fill_window(stream);
}

static void reset(Stream *stream) {
  list_remove(&stream->link);
  buffer_free(&stream->runs);
  free(stream->window);
  *stream = (Stream){.channel = stream->channel,
                     .tag = stream->tag,
                     .sending = stream->sending,
                     .segment = stream->segment,
                     .finished = stream->finished};
}

void stream_cancel(Stream *stream) {
  for (; stream->completed < stream->posted; stream->completed++) {
    MPI_Request *request = &stream->window[stream->completed % WINDOW];
    MPI_Cancel(request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
  }
  reset(stream);
}

/* True once all is moved. */
static bool advance(Stream *stream) {
  while (stream->completed < stream->segments) {
    int done = 0;
    fatal_check_mpi(
        MPI_Test(&stream->window[stream->completed % WINDOW], &done, MPI_STATUS_IGNORE));
    if (!done) return false;
    stream->completed++;
    progress_events++;
    fill_window(stream);
  }
  return true;
}

/* The streams take turns, as the sends in an outbox do. */
void stream_poll(void) {
  while (!list_is_empty(&active_streams)) {
    Stream *stream = CONTAINER_OF(active_streams.next, Stream, link);
    if (!advance(stream)) {
      list_remove(&stream->link);
      list_append(&active_streams, &stream->link);
      return;
    }
    reset(stream);
    progress_events++;
    if (stream->finished) stream->finished(stream);
  }
}

bool stream_any_active(void) {
  return !list_is_empty(&active_streams);
}
