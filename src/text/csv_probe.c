#include "text/csv_probe.h"

#include <locale.h>
#include <wctype.h>

#include "text/csv_reader.h"

/* After (probe, offset), these functions take a dialect: {separator =, is_padded =}. */
enum { ARGUMENT_OFFSET = 2, ARGUMENT_DIALECT = 3, SCAN_BLOCK = 4096 };

static const WalkMethods methods = {.size = sizeof(CsvReader), .release = csv_release};

static CsvReader *check_probe(lua_State *L) {
  Walk *walk = walk_check(L, 1);
  luaL_argcheck(L, walk->methods == &methods && !walk->is_over, 1, "not an open probe");
  return (CsvReader *)walk;
}

static void require_success(lua_State *L, const Reader *reader, bool succeeded) {
  if (succeeded) return;
  lua_getiuservalue(L, 1, WALK_OWN_VALUE);
  walk_push_complaint(L, lua_tostring(L, -1), &reader->complaint);
  lua_error(L);
}

static CsvReader *check_probe_at(lua_State *L, int64_t offset) {
  CsvReader *csv = check_probe(L);
  Reader *reader = &csv->walk.reader;
  luaL_argcheck(L, reader->file.is_open && offset >= 0, 1, "not in an open file");
  require_success(L, reader, reader_seek(reader, offset));
  return csv;
}

static bool has_more(lua_State *L, Reader *reader, int64_t end) {
  ReaderStatus status = reader_has_more(reader, end);
  require_success(L, reader, status != READER_FAILED);
  return status == READER_MORE;
}

/* csv_probe(encoding) -> a value to be closed */
static int probe_new(lua_State *L) {
  walk_new(L, &methods, 1);
  return 1;
}

/* csv_open(probe, portion) -> where the text starts, or nil if the file goes whole to another rank;
 * and whether it is read whole */
static int probe_open(lua_State *L) {
  Walk *walk = &check_probe(L)->walk;
  lua_settop(L, 2);
  lua_getfield(L, 2, "path");
  lua_setiuservalue(L, 1, WALK_OWN_VALUE);
  require_success(L, &walk->reader, walk_open(L, walk));
  if (walk->reader.end == 0) return 0;
  lua_pushinteger(L, walk->reader.text_offset);
  lua_pushboolean(L, walk->reader.is_filtered);
  return 2;
}

static bool is_line_end(unsigned char byte) {
  return byte == '\n' || byte == '\r';
}

/* csv_next_line(probe, offset) -> where the next line that is not empty starts; nil at the end, or
 * if this one is longer than a row may be */
static int probe_next_line(lua_State *L) {
  int64_t offset = luaL_checkinteger(L, ARGUMENT_OFFSET);
  Reader *reader = &check_probe_at(L, offset)->walk.reader;
  bool has_ended = false;
  for (; has_more(L, reader, has_ended ? INT64_MAX : offset + CSV_LONGEST_ROW); reader->cursor++) {
    bool is_end = is_line_end(reader->window.data[reader->cursor]);
    if (has_ended && !is_end) {
      lua_pushinteger(L, reader_position(reader));
      return 1;
    }
    has_ended = is_end;
  }
  return 0;
}

static void set_integer(lua_State *L, const char *name, int64_t value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, name);
}

static void set_boolean(lua_State *L, const char *name, bool value) {
  lua_pushboolean(L, value);
  lua_setfield(L, -2, name);
}

static void push_fields(lua_State *L, CsvReader *csv) {
  lua_newtable(L);
  lua_newtable(L);
  for (size_t i = 0; !csv->row.fault && i < csv->row.count; i++) {
    const CsvField *field = csv_fields(&csv->row) + i;
    Span text;
    csv_field_text(L, csv, field, &text);
    lua_pushlstring(L, text.data, text.size);
    lua_rawseti(L, -3, (lua_Integer)i + 1);
    lua_pushboolean(L, field->is_quoted);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setfield(L, -2, "is_quoted");
}

/* Whether a space comes before every field but the first, empty ones aside. */
static bool is_spaced(const CsvRow *row) {
  bool has_any = false;
  for (size_t i = 1; i < row->count; i++) {
    const CsvField *field = csv_fields(row) + i;
    if (field->size > 0 && field->text[field->is_quoted ? -2 : -1] != ' ') return false;
    has_any |= field->size > 0;
  }
  return has_any;
}

/* csv_row(probe, offset, dialect, skips_blank_rows) -> a mpilua.CsvRow, or nil at the end */
static int probe_row(lua_State *L) {
  CsvReader *csv = check_probe_at(L, luaL_checkinteger(L, ARGUMENT_OFFSET));
  csv_set_dialect(L, csv, ARGUMENT_DIALECT);
  bool skips = lua_toboolean(L, ARGUMENT_DIALECT + 1);
  ReaderStatus status = (skips ? csv_read_filled_row : csv_read_row)(csv, INT64_MAX);
  require_success(L, &csv->walk.reader, status != READER_FAILED);
  if (status == READER_END) return 0;
  const CsvRow *row = &csv->row;
  push_fields(L, csv);
  set_integer(L, "offset", csv->row_offset);
  set_integer(L, "after", csv->row_offset + (int64_t)row->size);
  set_boolean(L, "is_blank", csv_is_blank(row));
  set_boolean(L, "is_spaced", is_spaced(row));
  lua_pushstring(L, csv_fault_names[row->fault]);
  lua_setfield(L, -2, "fault");
  set_integer(L, "position", (int64_t)row->count + 1);
  return 1;
}

/* A CRLF counts at its CR. */
static int64_t count_line_ends(Span text, unsigned char before) {
  const unsigned char *bytes = text.data;
  uint16_t count = bytes[0] == '\r' || (bytes[0] == '\n' && before != '\r');
  for (size_t i = 1; i < text.size; i++)
    count += (bytes[i] == '\r') | ((bytes[i] == '\n') & (bytes[i - 1] != '\r'));
  return count;
}

/* csv_scan(probe, from, dialect, to) -> how many lines end between the offsets, and for each state
 * at `from`, counted from 0, the one at `to` */
static int probe_scan(lua_State *L) {
  int64_t from = luaL_checkinteger(L, ARGUMENT_OFFSET);
  int64_t to = luaL_checkinteger(L, ARGUMENT_DIALECT + 1);
  CsvReader *csv = check_probe_at(L, from > 0 ? from - 1 : 0);
  Reader *reader = &csv->walk.reader;
  csv_set_dialect(L, csv, ARGUMENT_DIALECT);
  reader->reads_ahead = true;
  unsigned char before = has_more(L, reader, from) ? reader->window.data[reader->cursor++] : 0;
  CsvState states[CSV_STATES];
  for (CsvState state = 0; state < CSV_STATES; state++) states[state] = state;
  int64_t lines = 0;
  while (has_more(L, reader, to)) {
    Span block = reader_rest(reader);
    size_t left = (size_t)(to - reader_position(reader));
    if (block.size > left) block.size = left;
    if (block.size > SCAN_BLOCK) block.size = SCAN_BLOCK;
    lines += count_line_ends(block, before);
    csv_advance_all(&csv->syntax, states, block);
    reader->cursor += block.size;
    before = reader->window.data[reader->cursor - 1];
  }
  lua_pushinteger(L, lines);
  lua_createtable(L, CSV_STATES, 1);
  for (CsvState state = 0; state < CSV_STATES; state++) {
    lua_pushinteger(L, states[state]);
    lua_rawseti(L, -2, state);
  }
  return 2;
}

/* fold_case(code_point) -> the one that stands for all its letter cases. Without the locale C.UTF-8
 * that is the code point itself. */
static int fold_case(lua_State *L) {
  static locale_t unicode;
  wint_t letter = (wint_t)luaL_checkinteger(L, 1);
  if (!unicode) unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
  lua_pushinteger(L, unicode ? towlower_l(towupper_l(letter, unicode), unicode) : letter);
  return 1;
}

const luaL_Reg csv_probe_functions[] = {{"csv_probe", probe_new},
                                        {"csv_open", probe_open},
                                        {"csv_next_line", probe_next_line},
                                        {"csv_row", probe_row},
                                        {"csv_scan", probe_scan},
                                        {"fold_case", fold_case},
                                        {NULL, NULL}};
