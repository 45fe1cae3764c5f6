/* A window that slides over the text of a file, for a rank that has a portion of it.
 *
 * A plain file is read in place, from any offset. One that needs a filter, to be unpacked or
 * converted, can be read only from its start. It goes whole to the rank whose portion holds its
 * middle byte, and its offsets count the bytes that come out of the filters. */
#ifndef MPILUA_TEXT_READER_H
#define MPILUA_TEXT_READER_H

#include "base/buffer.h"
#include "text/encoding.h"
#include "text/input.h"

typedef struct {
  int64_t begin, end;
  int64_t file_size; /* as it was when the portions were cut */
} Portion;

/* A zeroed Reader is closed. An open one must not be moved. */
typedef struct {
  Encoding encoding; /* its owner sets it, for all files */
  FileInput file;
  Input *input;
  const char *compression;
  bool is_filtered;
  int64_t begin, end;  /* of this rank's part of the text */
  bool reads_ahead;    /* in large blocks, within that part; for its owner to set */
  int64_t text_offset; /* after a byte order mark */
  int64_t text_size;   /* INT64_MAX until it is known */
  Buffer window;
  int64_t window_offset;
  size_t cursor; /* in the window; its owner moves it on */
  Complaint complaint;
} Reader;

typedef enum { READER_MORE, READER_END, READER_FAILED } ReaderStatus;

/* Functions that fail leave a complaint in the reader. */

/* Leaves the cursor at the start of the text. If the file goes whole to another rank, `end` is 0
 * and nothing can be read. */
bool reader_open(Reader *reader, const char *path, Portion portion);

/* Stops at the end of the text. Going back past the window starts a filter again. */
bool reader_seek(Reader *reader, int64_t offset);

/* Drops what lies before the cursor, and adds to the window: unless the text ends first, at least
 * one byte and at least `count`. */
bool reader_extend(Reader *reader, size_t count);

/* Whether there is a byte at the cursor, and before `end`. If so, it is in the window. */
ReaderStatus reader_has_more(Reader *reader, int64_t end);

/* Keeps the encoding and the window's memory for the next file. */
void reader_close(Reader *reader);
void reader_free(Reader *reader);

static inline int64_t reader_position(const Reader *reader) {
  return reader->window_offset + (int64_t)reader->cursor;
}

/* The window from the cursor on. */
static inline Span reader_rest(const Reader *reader) {
  return (Span){reader->window.data + reader->cursor, reader->window.size - reader->cursor};
}

static inline bool reader_holds_the_end(const Reader *reader) {
  return reader->window_offset + (int64_t)reader->window.size == reader->text_size;
}

#endif
