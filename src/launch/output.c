/* A launcher merges the ranks' pipes in whatever pieces it happens to read, and MPI_Init turns
 * buffering off, so that even one `print` is several pieces. We replace the C streams, which covers
 * print, io.write and C modules alike, by ones that end each piece at the end of a line. */
#include "launch/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <unistd.h>

#include "base/pipe.h"
#include "launch/job.h"

enum { PIPE_CAPACITY = 1 << 16 };

typedef struct {
  int descriptor;
  bool in_line; /* the last byte taken was no newline */
  bool failed;
  size_t size;     /* of what is pending */
  size_t complete; /* how much of that is whole lines */
  char pending[PIPE_CAPACITY];
  char stdio_buffer[PIPE_CAPACITY];
} Stream;

static Stream streams[2];
static char line_tag[16];

/* Writes the first `size` pending bytes, which include all whole lines. */
static void emit(Stream *stream, size_t size) {
  /* A long write is read in one piece only if the pipe has room for all of it. */
  if (size > PIPE_BUF) pipe_wait_until_read(stream->descriptor);
  for (size_t done = 0; done < size && !stream->failed;) {
    ssize_t written = write(stream->descriptor, stream->pending + done, size - done);
    if (written >= 0) done += (size_t)written;
    stream->failed = written < 0 && errno != EINTR;
  }
  stream->size -= size;
  stream->complete = 0;
  memmove(stream->pending, stream->pending + size, stream->size);
}

static void take(Stream *stream, const char *data, size_t size) {
  if (stream->complete && stream->size + size > PIPE_BUF) emit(stream, stream->complete);
  while (size > 0) {
    if (stream->size == PIPE_CAPACITY) emit(stream, stream->size);
    size_t room = PIPE_CAPACITY - stream->size;
    size_t part = size < room ? size : room;
    memcpy(stream->pending + stream->size, data, part);
    stream->size += part;
    data += part;
    size -= part;
  }
}

static ssize_t write_lines(void *cookie, const char *data, size_t size) {
  Stream *stream = cookie;
  stream->failed = false;
  for (const char *end = data + size; data < end;) {
    const char *newline = memchr(data, '\n', (size_t)(end - data));
    const char *next = newline ? newline + 1 : end;
    if (!stream->in_line) take(stream, line_tag, strlen(line_tag));
    take(stream, data, (size_t)(next - data));
    stream->in_line = !newline;
    if (newline) stream->complete = stream->size;
    data = next;
  }
  /* stdio hands over part of a line when asked to flush, or because its buffer is full. */
  emit(stream, size % PIPE_CAPACITY == 0 ? stream->complete : stream->size);
  return stream->failed ? 0 : (ssize_t)size;
}

static FILE *replace(FILE *original, Stream *stream) {
  stream->descriptor = fileno(original);
  FILE *file = fopencookie(stream, "w", (cookie_io_functions_t){.write = write_lines});
  if (!file) return original;
  fflush(original);
  setvbuf(file, stream->stdio_buffer, _IOLBF, sizeof stream->stdio_buffer);
  return file;
}

void output_start(bool tag) {
  if (tag) snprintf(line_tag, sizeof line_tag, "[%d] ", job.rank);
  stdout = replace(stdout, &streams[0]);
  stderr = replace(stderr, &streams[1]);
}

static void flush(FILE *file, Stream *stream) {
  flockfile(file);
  fflush(file);
  emit(stream, stream->size);
  funlockfile(file);
}

void output_drain(void) {
  flush(stdout, &streams[0]);
  flush(stderr, &streams[1]);
  pipe_wait_until_read(STDOUT_FILENO);
  pipe_wait_until_read(STDERR_FILENO);
}

/* Open MPI's launcher holds back an unfinished line, and may drop it when the job is aborted. */
void output_end_line(void) {
#ifdef OPEN_MPI
  bool is_ours = streams[0].descriptor == STDOUT_FILENO;
  if (is_ours && (streams[0].in_line || __fpending(stdout) > 0)) fputc('\n', stdout);
#endif
}

void output_close(void) {
  output_end_line();
  output_drain();
  int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (nowhere >= 0) dup2(nowhere, STDERR_FILENO);
}
