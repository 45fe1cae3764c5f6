#include "core/transport/stream.h"

#include "core/support/budget.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"

enum { WINDOW = 64 };

typedef struct {
  Span bytes;
  int peer;
} Run;

static Link active_streams = {&active_streams, &active_streams};

static BudgetUse use_of(const Stream *stream) {
  if (stream->is_pushed) return BUDGET_OPEN_ENDED;
  return stream->is_expected ? BUDGET_SENDS : BUDGET_RECEIVES;
}

static MPI_Request *oldest_request(const Stream *stream) {
  return (MPI_Request *)(void *)stream->requests.data + stream->completed;
}

static void keep_request(Stream *stream, MPI_Request request) {
  fatal_check_memory(buffer_append(&stream->requests, &request, sizeof(MPI_Request)));
  stream->posted++;
  budget_used[use_of(stream)]++;
}

void stream_add(Stream *stream, int peer, Span bytes) {
  if (bytes.size == 0) return;
  fatal_check_memory(buffer_append(&stream->runs, &(Run){bytes, peer}, sizeof(Run)));
  stream->segments += (bytes.size - 1) / stream->segment + 1;
}

void stream_adopt(Stream *stream, MPI_Request request) {
  stream->segments++;
  keep_request(stream, request);
}

static int post(const Stream *stream, void *data, int size, int peer, MPI_Request *request) {
  if (stream->kind == STREAM_BROADCAST)
    return MPI_Ibcast(data, size, MPI_BYTE, peer, stream->handle, request);
  if (stream->kind == STREAM_RECEIVE)
    return MPI_Irecv(data, size, MPI_BYTE, peer, stream->tag, stream->handle, request);
  counters.messages++;
  counters.bytes += (uint64_t)size;
  return MPI_Isend(data, size, MPI_BYTE, peer, stream->tag, stream->handle, request);
}

static void post_segment(Stream *stream) {
  const Run *run = (Run *)(void *)stream->runs.data + stream->next_run;
  size_t left = run->bytes.size - stream->next_offset;
  size_t size = left < stream->segment ? left : stream->segment;
  MPI_Request request = MPI_REQUEST_NULL;
  fatal_check_mpi(
      post(stream, (char *)run->bytes.data + stream->next_offset, (int)size, run->peer, &request));
  keep_request(stream, request);
  stream->next_run += size == left;
  stream->next_offset = size == left ? 0 : stream->next_offset + size;
}

/* Any other stream keeps one segment posted whatever the budget, or two ranks could each use theirs
 * up on segments that the other has yet to post. */
static bool may_post(const Stream *stream) {
  size_t pending = stream->posted - stream->completed;
  if (pending == 0 && !stream->is_expected) return true;
  return pending < WINDOW && budget_has_room(use_of(stream), 1);
}

static void fill_window(Stream *stream) {
  while (stream->posted < stream->segments && may_post(stream)) post_segment(stream);
}

void stream_start(Stream *stream) {
  if (!stream->is_active) list_append(&active_streams, &stream->link);
  stream->is_active = true;
  fill_window(stream);
}

void stream_push(Stream *stream) {
  budget_used[use_of(stream)] -= stream->posted - stream->completed;
  stream->is_pushed = true;
  budget_used[use_of(stream)] += stream->posted - stream->completed;
  while (stream->posted < stream->segments) post_segment(stream);
}

static void empty(Stream *stream) {
  list_remove(&stream->link);
  buffer_free(&stream->runs);
  buffer_free(&stream->requests);
  stream->is_active = stream->is_pushed = false;
  stream->segments = stream->posted = stream->completed = stream->next_run = 0;
}

static void complete_oldest(Stream *stream) {
  stream->completed++;
  budget_used[use_of(stream)]--;
}

void stream_cancel(Stream *stream) {
  if (!stream->is_active) return;
  for (; stream->completed < stream->posted; complete_oldest(stream)) {
    MPI_Cancel(oldest_request(stream));
    MPI_Wait(oldest_request(stream), MPI_STATUS_IGNORE);
  }
  stream->next_offset = 0;
  empty(stream);
}

/* True once all is moved. */
static bool advance(Stream *stream) {
  for (fill_window(stream); stream->completed < stream->posted; fill_window(stream)) {
    int done = 0;
    fatal_check_mpi(MPI_Test(oldest_request(stream), &done, MPI_STATUS_IGNORE));
    if (!done) return false;
    complete_oldest(stream);
    counters.events++;
  }
  return stream->completed == stream->segments;
}

/* Stops at the first stream that is still pending and puts it last, so that a poll costs the same
 * with thousands. */
void stream_poll(void) {
  while (!list_is_empty(&active_streams)) {
    Stream *stream = CONTAINER_OF(active_streams.next, Stream, link);
    if (!advance(stream)) {
      list_remove(&stream->link);
      list_append(&active_streams, &stream->link);
      return;
    }
    empty(stream);
    counters.events++;
    if (stream->finished) stream->finished(stream);
  }
}

bool stream_any_active(void) {
  return !list_is_empty(&active_streams);
}
