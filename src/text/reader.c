#include "text/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "text/signature.h"

/* Large reads inside the portion; small ones outside, where a line usually ends soon. */
enum { LARGE_READ = 256 * 1024, SMALL_READ = 4096 };

static const char changed[] = "changed size while it was being read";

static bool complain(Complaint *complaint, const char *text) {
  snprintf(complaint->text, sizeof complaint->text, "%s", text);
  return false;
}

static bool complain_of_error(Complaint *complaint, int error) {
  snprintf(complaint->text, sizeof complaint->text, "cannot be read: %s", strerror(error));
  return false;
}

static int64_t smaller(int64_t a, int64_t b) {
  return a < b ? a : b;
}

/* Should a pipe take the file's place, opening it must not wait for a writer. */
static int open_for_reading(const char *path) {
  return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Files such as those under /proc claim to be empty and are not. */
static bool check_empty(const char *path, Complaint *complaint) {
  int descriptor = open_for_reading(path);
  if (descriptor < 0) return complain_of_error(complaint, errno);
  char byte;
  bool empty = read(descriptor, &byte, 1) <= 0;
  close(descriptor);
  return empty || complain(complaint, "does not tell its size; copy it to a plain file first");
}

bool reader_measure(const char *path, int64_t *size, Complaint *complaint) {
  struct stat status;
  if (stat(path, &status) != 0) return complain_of_error(complaint, errno);
  if (S_ISDIR(status.st_mode))
    return complain(complaint, "is a folder; list the files in it with mpi.glob");
  if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
    return complain(complaint, "is a pipe or socket, which ranks cannot share; save it to a file");
  if (!S_ISREG(status.st_mode)) return complain(complaint, "is a device, not a file");
  *size = status.st_size;
  return *size > 0 || check_empty(path, complaint);
}

static int64_t position(const Reader *reader) {
  return reader->window_offset + (int64_t)reader->cursor;
}

static int64_t window_end(const Reader *reader) {
  return reader->window_offset + (int64_t)reader->window.size;
}

static void move_to(Reader *reader, int64_t offset) {
  if (offset < reader->window_offset || offset > window_end(reader)) {
    reader->window_offset = offset;
    reader->window.size = 0;
  }
  reader->cursor = (size_t)(offset - reader->window_offset);
}

/* Drops what lies before the cursor, and reads `count` more bytes or up to the end of the file. */
static bool read_more(Reader *reader, int64_t count) {
  Buffer *window = &reader->window;
  if (reader->cursor > 0) {
    window->size -= reader->cursor;
    memmove(window->data, window->data + reader->cursor, window->size);
    reader->window_offset = position(reader);
    reader->cursor = 0;
  }
  size_t missing = (size_t)smaller(count, reader->portion.file_size - window_end(reader));
  if (!buffer_reserve(window, missing))
    return complain(&reader->complaint, "has a line too long for the memory that is left");
  while (missing > 0) {
    ssize_t got =
        pread(reader->descriptor, window->data + window->size, missing, window_end(reader));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return complain_of_error(&reader->complaint, errno);
    if (got == 0) return complain(&reader->complaint, changed);
    window->size += (size_t)got;
    missing -= (size_t)got;
  }
  return true;
}

static int64_t next_read_size(const Reader *reader) {
  int64_t from = window_end(reader);
  bool inside = from >= reader->portion.begin - 1 && from < reader->portion.end;
  /* Outside, reads grow with the line, so that a long one does not take thousands of them. */
  int64_t wanted = inside ? reader->portion.end - from : from - position(reader);
  return wanted < SMALL_READ ? SMALL_READ : smaller(wanted, LARGE_READ);
}

static const unsigned char *find_line_feed(const Reader *reader, size_t from) {
  return memchr(reader->window.data + from, '\n', reader->window.size - from);
}

/* Moves past the next line feed without keeping the line, or gives up at the portion's end. */
static bool pass_line_feed(Reader *reader) {
  const unsigned char *feed;
  while (!(feed = find_line_feed(reader, reader->cursor))) {
    reader->cursor = reader->window.size;
    if (position(reader) >= reader->portion.end) return true;
    if (!read_more(reader, next_read_size(reader))) return false;
  }
  reader->cursor = (size_t)(feed - reader->window.data) + 1;
  return true;
}

/* Brings a whole line into the window, and tells its length with the line feed, if it has one. */
static bool load_line(Reader *reader, size_t *length) {
  size_t searched = 0;
  const unsigned char *feed;
  while (!(feed = find_line_feed(reader, reader->cursor + searched))) {
    *length = searched = reader->window.size - reader->cursor;
    if (window_end(reader) == reader->portion.file_size) return true;
    if (!read_more(reader, next_read_size(reader))) return false;
  }
  *length = (size_t)(feed - reader->window.data) + 1 - reader->cursor;
  return true;
}

static bool take_line(Reader *reader, Line *line) {
  size_t length;
  if (!load_line(reader, &length)) return false;
  const char *text = (const char *)reader->window.data + reader->cursor;
  *line = (Line){text, length, position(reader)};
  reader->cursor += length;
  if (text[length - 1] == '\n')
    line->length -= length > 1 && text[length - 2] == '\r' ? 2 : 1;
  else if (line->offset == reader->text_offset && memchr(text, '\r', length))
    return complain(&reader->complaint, "ends its lines with CR alone; convert it to LF first");
  return true;
}

static bool check_signature(Reader *reader) {
  if (!read_more(reader, SIGNATURE_BYTES)) return false;
  const char *objection = signature_objection(reader->window.data, reader->window.size);
  if (objection) return complain(&reader->complaint, objection);
  reader->text_offset = (int64_t)signature_mark_length(reader->window.data, reader->window.size);
  move_to(reader, reader->text_offset);
  return true;
}

/* Every reader of a file goes through the lines to skip, which may reach into any portion. Those
 * that start in its own it takes whole, so that they are checked like any other. */
static bool skip_lines(Reader *reader) {
  const Portion *portion = &reader->portion;
  Line line;
  for (int64_t i = 0; i < portion->skip && position(reader) < portion->end; i++)
    if (!(position(reader) < portion->begin ? pass_line_feed(reader) : take_line(reader, &line)))
      return false;
  return true;
}

bool reader_open(Reader *reader, const char *path, Portion portion) {
  reader_close(reader);
  *reader = (Reader){.portion = portion, .window = reader->window};
  reader->window.size = 0;
  reader->descriptor = open_for_reading(path);
  if (reader->descriptor < 0) return complain_of_error(&reader->complaint, errno);
  reader->is_open = true;
  if (!check_signature(reader) || !skip_lines(reader)) return false;
  if (position(reader) >= portion.begin) return true;
  /* A line starts at `begin` only if the byte before it is a line feed. */
  move_to(reader, portion.begin - 1);
  return pass_line_feed(reader);
}

/* Readers that saw different sizes cut different ranges, and would lose lines or repeat them. */
static bool check_size(Reader *reader) {
  struct stat status;
  if (fstat(reader->descriptor, &status) != 0) return complain_of_error(&reader->complaint, errno);
  return status.st_size == reader->portion.file_size || complain(&reader->complaint, changed);
}

ReaderStatus reader_next(Reader *reader, Line *line) {
  if (position(reader) >= reader->portion.end)
    return check_size(reader) ? READER_END : READER_FAILED;
  return take_line(reader, line) ? READER_LINE : READER_FAILED;
}

void reader_close(Reader *reader) {
  if (reader->is_open) close(reader->descriptor);
  reader->is_open = false;
}

void reader_free(Reader *reader) {
  reader_close(reader);
  buffer_free(&reader->window);
}
