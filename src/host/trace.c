/* Each rank keeps its events until the end, and then hands them to rank 0 as JSON, in pieces. */
#include "host/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/support/fatal.h"
#include "host/failure.h"
#include "launch/job.h"

enum { MOST_EVENTS = 1000000, PIECE_SIZE = 1 << 20 };

typedef struct {
  double start;
  double duration;
} TaskSlice;

static const char opening[] = "{\"traceEvents\":[\n";
static const char *file_path;
static FILE *file; /* on rank 0 */
static Buffer events;
static Buffer tasks;      /* of TaskSlice */
static Buffer task_names; /* in the same order, each with its terminating zero */
static uint64_t left_out;

/* A forgotten FILE makes `--trace job.lua input` name the script. */
static bool would_destroy(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return false;
  FILE *old = fopen(path, "re");
  if (!old) return true;
  char start[sizeof opening] = "";
  bool is_trace = fgets(start, sizeof start, old) && strcmp(start, opening) == 0;
  fclose(old);
  return !is_trace;
}

void trace_open(const char *path) {
  if (job.rank > 0) return;
  file_path = path;
  bool is_refused = would_destroy(path);
  if (!is_refused && (file = fopen(path, "we"))) return;
  char message[1024];
  snprintf(message, sizeof message, "cannot write the trace to %s: %s", path,
           is_refused ? "the file exists and is not a trace" : strerror(errno));
  failure_end_job(STATUS_USAGE, message, "");
}

void trace_add(const Measurement *call) {
  if (events.size == MOST_EVENTS * sizeof *call || !buffer_append(&events, call, sizeof *call))
    left_out++;
}

void trace_add_task(const char *name, double start, double duration) {
  TaskSlice slice = {start, duration};
  if (tasks.size < MOST_EVENTS * sizeof slice && buffer_reserve(&tasks, sizeof slice) &&
      buffer_append(&task_names, name, strlen(name) + 1))
    buffer_append(&tasks, &slice, sizeof slice);
  else
    left_out++;
}

/* The length of the UTF-8 sequence that starts the text, or 0 if it is none or a control code. */
static size_t character_length(const unsigned char *text) {
  if (*text < 0x80) return *text >= ' ';
  if (*text < 0xC2 || *text > 0xF4) return 0;
  size_t length = *text < 0xE0 ? 2 : *text < 0xF0 ? 3 : 4;
  for (size_t i = 1; i < length; i++)
    if ((text[i] & 0xC0) != 0x80) return 0;
  return length;
}

/* A path may hold any bytes, and Lua shortens a long one without regard for characters. */
static void add_string(Buffer *json, const char *key, const char *text) {
  fatal_check_memory(buffer_format(json, "\"%s\":\"", key));
  while (*text) {
    size_t length = character_length((const unsigned char *)text);
    if (*text == '"' || *text == '\\') fatal_check_memory(buffer_append(json, "\\", 1));
    fatal_check_memory(length ? buffer_append(json, text, length) : buffer_append(json, "?", 1));
    text += length ? length : 1;
  }
  fatal_check_memory(buffer_append(json, "\"", 1));
}

/* Not with %f, whose decimal point follows a locale that the script may have set. */
static void add_microseconds(Buffer *json, const char *key, double seconds) {
  long long nanoseconds = llround(fmax(seconds, 0) * 1e9);
  fatal_check_memory(
      buffer_format(json, ",\"%s\":%lld.%03lld", key, nanoseconds / 1000, nanoseconds % 1000));
}

/* Viewers take thread 0 for the kernel's idle task. */
static void begin_event(Buffer *json, char phase, const char *name) {
  fatal_check_memory(
      buffer_format(json, ",\n{\"ph\":\"%c\",\"pid\":1,\"tid\":%d,", phase, job.rank + 1));
  add_string(json, "name", name);
}

static void add_track(Buffer *json) {
  begin_event(json, 'M', "thread_name");
  fatal_check_memory(buffer_format(json, ",\"args\":{\"name\":\"rank %d\"}}", job.rank));
  begin_event(json, 'M', "thread_sort_index");
  fatal_check_memory(buffer_format(json, ",\"args\":{\"sort_index\":%d}}", job.rank));
}

static void add_call(Buffer *json, const Measurement *call) {
  const Site *site = sites_at(call->site);
  begin_event(json, 'X', site->name);
  add_microseconds(json, "ts", call->start);
  add_microseconds(json, "dur", call->duration);
  fatal_check_memory(buffer_format(json, ",\"args\":{\"bytes\":%" PRIu64 ",", call->bytes));
  add_string(json, "site", site->place);
  add_microseconds(json, "wait_us", call->wait);
  add_microseconds(json, "operators_us", call->operators);
  fatal_check_memory(buffer_format(json, "}}"));
}

static void add_task(Buffer *json, const char *name, const TaskSlice *slice) {
  begin_event(json, 'X', name);
  add_microseconds(json, "ts", slice->start);
  add_microseconds(json, "dur", slice->duration);
  fatal_check_memory(buffer_format(json, ",\"cat\":\"task\"}"));
}

static void deliver(Buffer *json) {
  if (job.rank == 0)
    fwrite(json->data, 1, json->size, file);
  else
    job_hand_in((Span){json->data, json->size});
  json->size = 0;
}

/* In pieces, the last of which is empty. */
static void deliver_track(Buffer *json) {
  add_track(json);
  const Measurement *calls = (const Measurement *)events.data;
  for (size_t i = 0; i < events.size / sizeof *calls; i++) {
    if (json->size >= PIECE_SIZE) deliver(json);
    add_call(json, &calls[i]);
  }
  const TaskSlice *slices = (const TaskSlice *)tasks.data;
  const char *name = (const char *)task_names.data;
  for (size_t i = 0; i < tasks.size / sizeof *slices; i++, name += strlen(name) + 1) {
    if (json->size >= PIECE_SIZE) deliver(json);
    add_task(json, name, &slices[i]);
  }
  deliver(json);
  deliver(json);
}

static bool write_file(Buffer *json) {
  fputs(opening, file);
  fputs("{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"mpilua\"}}", file);
  deliver_track(json);
  for (int rank = 1; rank < job.size; rank++)
    for (job_collect(json, rank); json->size > 0; job_collect(json, rank)) deliver(json);
  fputs("\n]}\n", file);
  bool has_failed = ferror(file);
  if (fclose(file) == 0 && !has_failed) return true;
  fprintf(stderr, "mpilua: cannot write the trace to %s: %s\n", file_path, strerror(errno));
  return false;
}

bool trace_write(void) {
  double most_left_out = job_maximum((double)left_out);
  if (job.rank == 0 && most_left_out > 0)
    fprintf(stderr, "mpilua: the trace is full: it lacks the last %.0f calls of the busiest rank\n",
            most_left_out);
  Buffer json = {0};
  bool is_written = true;
  if (job.rank == 0)
    is_written = write_file(&json);
  else
    deliver_track(&json);
  buffer_free(&json);
  return is_written;
}
