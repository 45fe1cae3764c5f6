/* Reads the lines that start within a range of a file's bytes. Ranges that tile a file give each of
 * its lines exactly once, and a reader looks past its range only to finish its last line. */
#ifndef MPILUA_TEXT_READER_H
#define MPILUA_TEXT_READER_H

#include <stdint.h>

#include "base/buffer.h"

/* Reads as a sentence after the file's name: "is a folder". */
typedef struct {
  char text[160];
} Complaint;

typedef struct {
  int64_t begin, end;
  int64_t file_size; /* as it was when the ranges were cut */
  int64_t skip;      /* lines to drop from the top of the file */
} Portion;

/* A zeroed Reader is closed. */
typedef struct {
  bool is_open;
  int descriptor;
  Portion portion;
  Buffer window;
  int64_t window_offset; /* in the file */
  int64_t text_offset;   /* of the file's first line */
  size_t cursor;         /* where in the window the next line starts */
  Complaint complaint;
} Reader;

typedef struct {
  const char *text; /* without its line end; valid until the next call */
  size_t length;
  int64_t offset;
} Line;

typedef enum { READER_LINE, READER_END, READER_FAILED } ReaderStatus;

/* False for a file that cannot be cut into ranges. */
bool reader_measure(const char *path, int64_t *size, Complaint *complaint);

/* These leave a complaint in the reader when they fail. */
bool reader_open(Reader *reader, const char *path, Portion portion);
ReaderStatus reader_next(Reader *reader, Line *line);

/* Keeps the window's memory for the next file. */
void reader_close(Reader *reader);
void reader_free(Reader *reader);

#endif
