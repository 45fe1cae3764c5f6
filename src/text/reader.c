#include "text/reader.h"

#include <string.h>

#include "text/signature.h"
#include "text/unpack.h"

/* Large reads inside the portion; small ones outside, where a line usually ends soon. */
enum { LARGE_READ = 256 * 1024, SMALL_READ = 4096 };

static int64_t window_end(const Reader *reader) {
  return reader->window_offset + (int64_t)reader->window.size;
}

static void empty_window(Reader *reader, int64_t offset) {
  reader->window_offset = reader->file.position = offset;
  reader->window.size = reader->cursor = 0;
}

static void drop_passed_bytes(Reader *reader) {
  if (reader->cursor == 0) return;
  Span rest = reader_rest(reader);
  memmove(reader->window.data, rest.data, rest.size);
  reader->window_offset = reader_position(reader);
  reader->window.size = rest.size;
  reader->cursor = 0;
}

/* Adds at least `least` bytes, or up to the end, and takes up to `most` if they come at once. */
static bool read_more(Reader *reader, size_t least, size_t most) {
  drop_passed_bytes(reader);
  Buffer *window = &reader->window;
  size_t enough = window->size + least;
  size_t full = window->size + most;
  if (!buffer_reserve(window, most + INPUT_LEAST_ROOM))
    return complain(&reader->complaint, "has a line too long for the memory that is left");
  while (window->size < enough && !reader_holds_the_end(reader)) {
    size_t room = full - window->size < INPUT_LEAST_ROOM ? INPUT_LEAST_ROOM : full - window->size;
    int64_t got = reader->input->read(reader->input, window->data + window->size, room);
    if (got == INPUT_FAILED) return false;
    window->size += (size_t)got;
    if (got == 0) reader->text_size = window_end(reader);
  }
  return true;
}

static size_t next_read_size(const Reader *reader) {
  int64_t from = window_end(reader);
  bool inside = reader->reads_ahead && from >= reader->begin - 1 && from < reader->end;
  /* Outside, reads grow with the line, so that a long one does not take thousands of them. */
  int64_t wanted = inside ? reader->end - from : from - reader_position(reader);
  return wanted < SMALL_READ ? SMALL_READ : wanted > LARGE_READ ? LARGE_READ : (size_t)wanted;
}

bool reader_extend(Reader *reader, size_t count) {
  size_t usual = next_read_size(reader);
  return read_more(reader, count ? count : 1, count > usual ? count : usual);
}

static bool start_filters(Reader *reader) {
  const char *compression = reader->compression;
  input_drop_filters(&reader->input);
  empty_window(reader, 0);
  reader->text_size = INT64_MAX;
  if (compression &&
      !(strcmp(compression, "gzip") == 0 ? unpack_with_zlib(&reader->input)
                                         : unpack_with_libarchive(&reader->input, compression)))
    return false;
  return !reader->encoding.needs_filter || encoding_add_filter(&reader->encoding, &reader->input);
}

bool reader_seek(Reader *reader, int64_t offset) {
  if (offset > reader->text_size) offset = reader->text_size;
  bool is_behind = offset < reader->window_offset;
  if (reader->is_filtered && is_behind && !start_filters(reader)) return false;
  if (!reader->is_filtered && (is_behind || offset > window_end(reader)))
    empty_window(reader, offset);
  while (offset > window_end(reader) && !reader_holds_the_end(reader)) {
    reader->cursor = reader->window.size;
    if (!read_more(reader, 1, LARGE_READ)) return false;
  }
  reader->cursor =
      offset < window_end(reader) ? (size_t)(offset - reader->window_offset) : reader->window.size;
  return true;
}

static bool read_head(Reader *reader) {
  return read_more(reader, SIGNATURE_BYTES, SIGNATURE_BYTES);
}

static bool check_head(Reader *reader) {
  const unsigned char *head = reader->window.data;
  size_t size = reader->window.size < SIGNATURE_BYTES ? reader->window.size : SIGNATURE_BYTES;
  const Encoding *encoding = &reader->encoding;
  const char *objection = signature_objection(head, size);
  if (objection) return complain(&reader->complaint, "%s", objection);
  if (reader->compression && signature_is_tar(head, size))
    return complain(&reader->complaint, "is a tar archive; unpack it first");
  reader->cursor = signature_mark_length(head, size);
  reader->text_offset = reader_position(reader);
  if (reader->text_offset > 0 && encoding->name && !encoding->is_utf8 && !encoding->needs_filter)
    return complain(&reader->complaint, "is marked as UTF-8, but the option encoding says %s",
                    encoding->name);
  return true;
}

bool reader_open(Reader *reader, const char *path, Portion portion) {
  reader_close(reader);
  *reader = (Reader){.encoding = reader->encoding,
                     .input = &reader->file.input,
                     .begin = portion.begin,
                     .end = portion.end,
                     .text_size = portion.file_size,
                     .window = reader->window};
  reader->window.size = 0;
  if (!input_open_file(&reader->file, path, portion.file_size, &reader->complaint) ||
      !read_head(reader))
    return false;
  reader->compression = signature_compression(reader->window.data, reader->window.size);
  reader->is_filtered = reader->compression || reader->encoding.needs_filter;
  if (!reader->is_filtered) return check_head(reader);
  int64_t middle = portion.file_size / 2;
  reader->begin = 0;
  reader->end = portion.begin <= middle && middle < portion.end ? INT64_MAX : 0;
  return reader->end == 0 || (start_filters(reader) && read_head(reader) && check_head(reader));
}

ReaderStatus reader_has_more(Reader *reader, int64_t end) {
  if (reader_position(reader) < end) {
    if (reader->cursor == reader->window.size && !reader_extend(reader, 0)) return READER_FAILED;
    if (reader->cursor < reader->window.size) return READER_MORE;
  }
  return input_check_size(&reader->file) ? READER_END : READER_FAILED;
}

void reader_close(Reader *reader) {
  input_drop_filters(&reader->input);
  input_close_file(&reader->file);
}

void reader_free(Reader *reader) {
  reader_close(reader);
  encoding_close(&reader->encoding);
  buffer_free(&reader->window);
}
