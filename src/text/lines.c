#include "text/lines.h"

#include <errno.h>
#include <string.h>

#include "text/walk.h"

/* How far every rank looks for the end of a file's first line. */
enum { LONGEST_FIRST_LINE = 64 * 1024 };

typedef struct {
  Walk walk;
  char line_end;
} Lines;

/* Moves past the next `byte` without keeping what lies before it, or gives up once past `end`. */
static ReaderStatus pass(Reader *reader, char byte, int64_t end) {
  ReaderStatus status;
  while ((status = reader_has_more(reader, end)) == READER_MORE) {
    Span rest = reader_rest(reader);
    const char *found = memchr(rest.data, byte, rest.size);
    reader->cursor += found ? (size_t)(found - (char *)rest.data) + 1 : rest.size;
    if (found) break;
  }
  return status;
}

static bool find_first_line_end(Reader *reader, char *line_end) {
  for (*line_end = '\n';;) {
    Span rest = reader_rest(reader);
    size_t size = rest.size < LONGEST_FIRST_LINE ? rest.size : LONGEST_FIRST_LINE;
    if (memchr(rest.data, '\n', size)) return true;
    if (memchr(rest.data, '\r', size)) *line_end = '\r';
    if (*line_end == '\r' || size == LONGEST_FIRST_LINE || reader_holds_the_end(reader))
      return true;
    if (!reader_extend(reader, 0)) return false;
  }
}

/* CR ends lines only in a file that has no LF at all: elsewhere it is part of a line, as in the
 * output of a progress bar. */
static bool choose_line_end(Lines *lines) {
  Reader *reader = &lines->walk.reader;
  if (!find_first_line_end(reader, &lines->line_end)) return false;
  if (lines->line_end == '\n') return true;
  ReaderStatus line_feed = pass(reader, '\n', INT64_MAX);
  if (line_feed == READER_MORE) lines->line_end = '\n';
  return line_feed != READER_FAILED && reader_seek(reader, reader->text_offset);
}

/* Brings a whole line into the window. It comes with its end, if it has one. */
static bool load_line(Lines *lines, Span *line) {
  Reader *reader = &lines->walk.reader;
  for (size_t searched = 0;; searched = line->size) {
    *line = reader_rest(reader);
    const char *end = memchr((char *)line->data + searched, lines->line_end, line->size - searched);
    if (end) line->size = (size_t)(end - (char *)line->data) + 1;
    if (end || reader_holds_the_end(reader)) return true;
    if (!reader_extend(reader, 0)) return false;
  }
}

static bool take_line(Lines *lines, Span *line) {
  Reader *reader = &lines->walk.reader;
  bool is_first = reader_position(reader) == reader->text_offset;
  if (!load_line(lines, line)) return false;
  const char *text = line->data;
  reader->cursor += line->size;
  if (text[line->size - 1] == lines->line_end)
    line->size -= line->size > 1 && text[line->size - 2] == '\r' ? 2 : 1;
  else if (is_first && memchr(text, '\r', line->size))
    return complain(&reader->complaint, "ends its lines with CR alone, and the first is longer "
                                        "than 64 KiB; convert it to LF first");
  return true;
}

/* Every reader of a file goes through the lines to skip, which may reach into any portion. Those
 * that start in its own it takes whole, so that they are checked like any other. */
static bool skip_lines(Lines *lines, int64_t count) {
  Reader *reader = &lines->walk.reader;
  ReaderStatus status = READER_MORE;
  Span line;
  for (; count > 0 && status == READER_MORE; count--) {
    if (reader_position(reader) < reader->begin)
      status = pass(reader, lines->line_end, reader->end);
    else if ((status = reader_has_more(reader, reader->end)) == READER_MORE)
      if (!take_line(lines, &line)) return false;
  }
  return status != READER_FAILED;
}

static bool begin(lua_State *L, Walk *walk) {
  Lines *lines = (Lines *)walk;
  Reader *reader = &walk->reader;
  if (!choose_line_end(lines)) return false;
  reader->reads_ahead = true;
  if (!skip_lines(lines, lua_tointeger(L, WALK_SETTING))) return false;
  if (reader_position(reader) >= reader->begin) return true;
  /* A line starts at `begin` only if the byte before it ends one. */
  return reader_seek(reader, reader->begin - 1) &&
         pass(reader, lines->line_end, reader->end) != READER_FAILED;
}

static bool convert(Reader *reader, Span *line, int64_t offset) {
  if (encoding_convert(&reader->encoding, line)) return true;
  if (errno == ENOMEM)
    return complain(&reader->complaint, "has a line too long for the memory that is left");
  return complain(&reader->complaint,
                  "is not valid %s in the line at byte %lld; give its right encoding",
                  reader->encoding.name, (long long)offset);
}

static ReaderStatus next(lua_State *L, Walk *walk, int64_t *offset) {
  Reader *reader = &walk->reader;
  ReaderStatus status = reader_has_more(reader, reader->end);
  if (status != READER_MORE) return status;
  *offset = reader_position(reader);
  Span line;
  if (!take_line((Lines *)walk, &line) || !convert(reader, &line, *offset)) return READER_FAILED;
  lua_pushlstring(L, line.data, line.size);
  return READER_MORE;
}

int lines_iterate(lua_State *L) {
  static const WalkMethods methods = {"lines", sizeof(Lines), begin, next, NULL};
  return walk_iterate(L, &methods);
}
