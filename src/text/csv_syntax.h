/* The grammar of CSV, twice: a parser that splits a row into fields, and a state machine that only
 * tells where rows start. The machine lets a rank say what its share does to every state before it
 * knows the one that the share starts in. tests/fuzz/csv_fuzzer.c holds the two in step.
 *
 * A field that starts with a quote runs to the next quote that is not doubled, and only spaces may
 * follow it. Any other quote is an ordinary byte. CR and LF each end a row, so a CRLF leaves an
 * empty row behind, which is skipped like any other. */
#ifndef MPILUA_TEXT_CSV_SYNTAX_H
#define MPILUA_TEXT_CSV_SYNTAX_H

#include <stdint.h>

#include "base/buffer.h"

enum { CSV_LONGEST_ROW = 64 << 20, CSV_MOST_FIELDS = 1 << 20 };

typedef enum {
  CSV_ROW_START,
  CSV_FIELD_START,
  CSV_UNQUOTED,
  CSV_QUOTED,
  CSV_AFTER_QUOTE, /* which closes the field, unless another follows */
  CSV_AFTER_FIELD, /* in the spaces after a closing quote */
  CSV_BROKEN,      /* for good */
  CSV_STATES
} CsvState;

typedef struct {
  char separator;
  bool is_padded; /* spaces around a field are no part of it */
  bool ends_field[256];
  uint64_t moves[256]; /* for each byte: the next state of every state, a few bits each */
} CsvSyntax;

typedef struct {
  char *text; /* without the quotes around it */
  uint32_t size;
  bool is_quoted, has_doubled_quotes;
} CsvField;

typedef enum {
  CSV_SOUND,
  CSV_UNFINISHED, /* more text is needed */
  CSV_OPEN_QUOTE,
  CSV_TEXT_AFTER_QUOTE,
  CSV_TOO_LONG,
  CSV_TOO_WIDE,
  CSV_NO_MEMORY
} CsvFault;

/* A zeroed CsvRow is ready for use. */
typedef struct {
  Buffer memory; /* of the fields */
  size_t count;
  CsvFault fault;
  size_t size; /* with the line end; after a fault, up to the start of the field that has it */
} CsvRow;

/* With the separator '\n', a row is one field. */
void csv_syntax_init(CsvSyntax *syntax, char separator, bool is_padded);

/* Splits the row that `text` starts with. `is_last` says that the file ends with `text`. */
void csv_split(const CsvSyntax *syntax, Span text, bool is_last, CsvRow *row);

/* Whether all its fields are unquoted, and hold nothing but spaces and tabs. */
bool csv_is_blank(const CsvRow *row);

CsvState csv_advance(const CsvSyntax *syntax, CsvState state, Span text);

/* csv_advance on each of the states. */
void csv_advance_all(const CsvSyntax *syntax, CsvState states[CSV_STATES], Span text);

static inline CsvField *csv_fields(const CsvRow *row) {
  return (CsvField *)row->memory.data;
}

#endif
