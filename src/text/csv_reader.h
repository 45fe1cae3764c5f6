/* Takes rows from a Reader, and makes text of their fields. */
#ifndef MPILUA_TEXT_CSV_READER_H
#define MPILUA_TEXT_CSV_READER_H

#include "text/csv_syntax.h"
#include "text/walk.h"

typedef struct {
  Walk walk;
  CsvSyntax syntax;
  CsvRow row;
  int64_t row_offset;
  Buffer unquoted;
} CsvReader;

/* The names by which lua/mpilua/csv/faults.lua knows each CsvFault. */
extern const char *const csv_fault_names[];

/* Takes the syntax from a table with the fields `separator` and `is_padded`. */
void csv_set_dialect(lua_State *L, CsvReader *csv, int index);

/* Splits the row at the cursor, if that is before `end`. Moves past it unless it has a fault. */
ReaderStatus csv_read_row(CsvReader *csv, int64_t end);

/* The same for the next row that is not blank. */
ReaderStatus csv_read_filled_row(CsvReader *csv, int64_t end);

/* The text of a field, converted, until the next call. False if it is not in the reader's encoding,
 * and then as it is in the file. Raises if memory runs out. */
bool csv_field_text(lua_State *L, CsvReader *csv, const CsvField *field, Span *text);

void csv_release(Walk *walk);

#endif
