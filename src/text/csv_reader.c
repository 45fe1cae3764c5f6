#include "text/csv_reader.h"

#include <errno.h>
#include <lauxlib.h>

const char *const csv_fault_names[] = {
    [CSV_OPEN_QUOTE] = "open_quote", [CSV_TEXT_AFTER_QUOTE] = "text_after_quote",
    [CSV_TOO_LONG] = "too_long",     [CSV_TOO_WIDE] = "too_wide",
    [CSV_NO_MEMORY] = "no_memory",
};

void csv_set_dialect(lua_State *L, CsvReader *csv, int index) {
  index = lua_absindex(L, index);
  lua_getfield(L, index, "separator");
  lua_getfield(L, index, "is_padded");
  csv_syntax_init(&csv->syntax, *luaL_checkstring(L, -2), lua_toboolean(L, -1));
  lua_pop(L, 2);
}

ReaderStatus csv_read_row(CsvReader *csv, int64_t end) {
  Reader *reader = &csv->walk.reader;
  ReaderStatus status = reader_has_more(reader, end);
  if (status != READER_MORE) return status;
  csv->row_offset = reader_position(reader);
  for (;;) {
    Span rest = reader_rest(reader);
    csv_split(&csv->syntax, rest, reader_holds_the_end(reader), &csv->row);
    if (csv->row.fault != CSV_UNFINISHED) break;
    /* The row is split anew each time, so the window must grow by a factor. */
    if (!reader_extend(reader, rest.size / 4)) return READER_FAILED;
  }
  if (!csv->row.fault) reader->cursor += csv->row.size;
  return READER_MORE;
}

ReaderStatus csv_read_filled_row(CsvReader *csv, int64_t end) {
  ReaderStatus status;
  do status = csv_read_row(csv, end);
  while (status == READER_MORE && csv_is_blank(&csv->row));
  return status;
}

static bool halve_quotes(Buffer *buffer, Span *text) {
  const unsigned char *bytes = text->data;
  buffer->size = 0;
  if (!buffer_reserve(buffer, text->size)) return false;
  for (size_t i = 0; i < text->size; i += bytes[i] == '"' ? 2 : 1)
    buffer->data[buffer->size++] = bytes[i];
  *text = (Span){buffer->data, buffer->size};
  return true;
}

bool csv_field_text(lua_State *L, CsvReader *csv, const CsvField *field, Span *text) {
  *text = (Span){field->text, field->size};
  if ((!field->has_doubled_quotes || halve_quotes(&csv->unquoted, text)) &&
      encoding_convert(&csv->walk.reader.encoding, text))
    return true;
  if (errno == ENOMEM) luaL_error(L, "not enough memory");
  return false;
}

void csv_release(Walk *walk) {
  CsvReader *csv = (CsvReader *)walk;
  buffer_free(&csv->row.memory);
  buffer_free(&csv->unquoted);
}
