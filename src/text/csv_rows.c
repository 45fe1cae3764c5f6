#include "text/csv_rows.h"

#include <lauxlib.h>
#include <string.h>

#include "text/csv_reader.h"
#include "text/numeral.h"

#define NAMES WALK_SPARE

/* The letters of a layout's `kinds`. */
enum { STRING = 's', NUMBER = 'n', INTEGER = 'i', UNWANTED = '-', NAMELESS = '0' };

static const char *const numeral_fault_names[] = {
    [NUMERAL_MALFORMED] = "malformed",       [NUMERAL_AMBIGUOUS] = "ambiguous",
    [NUMERAL_OUT_OF_RANGE] = "out_of_range", [NUMERAL_NOT_WHOLE] = "not_whole",
    [NUMERAL_ROUNDED] = "rounded",
};

/* Strings belong to the layout of the current portion. */
typedef struct {
  CsvReader csv;
  const char *kinds;
  size_t width;
  int wanted; /* how many fields a row's table gets */
  bool are_lists;
  Notation floats, integers;
  Buffer missing; /* of Spans */
} Rows;

static void fail(lua_State *L, Rows *rows, const char *fault, int64_t offset, size_t position,
                 Span text) {
  Walk *walk = &rows->csv.walk;
  lua_pushvalue(L, WALK_SETTING);
  lua_rawgeti(L, WALK_PORTIONS, walk->portions_begun);
  lua_pushstring(L, fault);
  lua_pushinteger(L, offset);
  lua_pushinteger(L, (lua_Integer)position);
  lua_pushlstring(L, text.data, text.size);
  walk_end(walk);
  lua_call(L, 5, 1);
  luaL_error(L, "csv failed: %s", lua_tostring(L, -1));
}

static Span trimmed(Span text) {
  char *start = text.data;
  char *end = start + text.size;
  while (start < end && (*start == ' ' || *start == '\t')) start++;
  while (end > start && (end[-1] == ' ' || end[-1] == '\t')) end--;
  return (Span){start, (size_t)(end - start)};
}

static bool is_missing(const Rows *rows, Span text) {
  const Span *spellings = (const Span *)rows->missing.data;
  for (size_t i = 0; i < rows->missing.size / sizeof(Span); i++)
    if (spellings[i].size == text.size && memcmp(spellings[i].data, text.data, text.size) == 0)
      return true;
  return false;
}

static bool holds_a_separator(Span text) {
  for (const char *separator = ",;\t|"; *separator; separator++)
    if (memchr(text.data, *separator, text.size)) return true;
  return false;
}

/* These push the value of a field, or return the name of its fault. */

static const char *push_string(lua_State *L, const Rows *rows, const CsvField *field, Span text) {
  if (!rows->csv.walk.reader.encoding.name && !encoding_is_utf8(text)) return "encoding";
  if (rows->csv.syntax.separator == '\n' && !field->is_quoted && holds_a_separator(text))
    return "separator";
  lua_pushlstring(L, text.data, text.size);
  return NULL;
}

static const char *push_number(lua_State *L, const Rows *rows, char kind, Span text) {
  double number;
  int64_t integer;
  NumeralFault fault = kind == NUMBER ? numeral_to_float(&rows->floats, text, &number)
                                      : numeral_to_integer(&rows->integers, text, &integer);
  if (fault) return numeral_fault_names[fault];
  if (kind == NUMBER)
    lua_pushnumber(L, number);
  else
    lua_pushinteger(L, integer);
  return NULL;
}

static const char *push_value(lua_State *L, const Rows *rows, const CsvField *field, char kind,
                              Span text) {
  Span bare = trimmed(text);
  if (is_missing(rows, bare) || (bare.size == 0 && kind != STRING)) {
    lua_pushnil(L);
    return NULL;
  }
  if (kind == NAMELESS) return "nameless";
  return kind == STRING ? push_string(L, rows, field, text) : push_number(L, rows, kind, bare);
}

static void store_field(lua_State *L, Rows *rows, size_t index) {
  const Reader *reader = &rows->csv.walk.reader;
  const CsvField *field = csv_fields(&rows->csv.row) + index;
  char kind = rows->kinds[index];
  if (rows->are_lists || kind == NAMELESS)
    lua_pushinteger(L, (lua_Integer)index + 1);
  else
    lua_rawgeti(L, NAMES, (lua_Integer)index + 1);
  Span text;
  const char *fault = csv_field_text(L, &rows->csv, field, &text)
                          ? push_value(L, rows, field, kind, text)
                          : "encoding";
  if (fault)
    fail(L, rows, fault, reader->window_offset + (field->text - (char *)reader->window.data),
         index + 1, text);
  lua_rawset(L, -3);
}

static ReaderStatus next(lua_State *L, Walk *walk, int64_t *offset) {
  Rows *rows = (Rows *)walk;
  const CsvRow *row = &rows->csv.row;
  ReaderStatus status = csv_read_filled_row(&rows->csv, walk->reader.end);
  if (status != READER_MORE) return status;
  *offset = rows->csv.row_offset;
  if (row->fault)
    fail(L, rows, csv_fault_names[row->fault], *offset + (int64_t)row->size, row->count + 1,
         (Span){"", 0});
  if (row->count != rows->width) fail(L, rows, "length", *offset, row->count, (Span){"", 0});
  lua_createtable(L, rows->are_lists ? rows->wanted : 0, rows->are_lists ? 0 : rows->wanted);
  for (size_t i = 0; i < row->count; i++)
    if (rows->kinds[i] != UNWANTED) store_field(L, rows, i);
  return READER_MORE;
}

/* A string field of the table on top of the stack; empty if it is nil. */
static Span text_field(lua_State *L, const char *name) {
  Span text = {"", 0};
  if (lua_getfield(L, -1, name) == LUA_TSTRING)
    text.data = (void *)lua_tolstring(L, -1, &text.size);
  lua_pop(L, 1);
  return text;
}

static void read_missing(lua_State *L, Rows *rows) {
  rows->missing.size = 0;
  lua_getfield(L, -1, "missing");
  for (lua_Integer i = 1; lua_geti(L, -1, i) == LUA_TSTRING; i++) {
    Span spelling;
    spelling.data = (void *)lua_tolstring(L, -1, &spelling.size);
    spelling = trimmed(spelling);
    if (!buffer_append(&rows->missing, &spelling, sizeof spelling))
      luaL_error(L, "not enough memory");
    lua_pop(L, 1);
  }
  lua_pop(L, 2);
}

/* Reads the mpilua.CsvLayout on top of the stack. */
static void read_layout(lua_State *L, Rows *rows) {
  csv_set_dialect(L, &rows->csv, -1);
  rows->kinds = text_field(L, "kinds").data;
  rows->width = (size_t)walk_integer(L, "width");
  rows->wanted = 0;
  for (const char *kind = rows->kinds; *kind; kind++)
    rows->wanted += *kind != UNWANTED && *kind != NAMELESS;
  Span thousands = text_field(L, "thousands");
  rows->floats = (Notation){*(char *)text_field(L, "decimal").data, thousands};
  rows->integers = (Notation){*(char *)text_field(L, "integer_decimal").data, thousands};
  read_missing(L, rows);
  rows->are_lists = lua_getfield(L, -1, "names") == LUA_TNIL;
  lua_replace(L, NAMES);
}

/* The row that is under way at the cursor belongs to an earlier rank. */
static bool pass_to_row_start(CsvReader *csv, CsvState state) {
  Reader *reader = &csv->walk.reader;
  ReaderStatus status = READER_MORE;
  while (state != CSV_ROW_START && (status = reader_has_more(reader, reader->end)) == READER_MORE) {
    Span rest = reader_rest(reader);
    char *quote = state == CSV_QUOTED ? memchr(rest.data, '"', rest.size) : rest.data;
    if (quote) rest.size = (size_t)(quote - (char *)rest.data) + 1;
    state = csv_advance(&csv->syntax, state, rest);
    reader->cursor += rest.size;
    if (state == CSV_BROKEN) reader->end = 0; /* the rank that has that row raises */
  }
  return status != READER_FAILED;
}

static bool begin(lua_State *L, Walk *walk) {
  Rows *rows = (Rows *)walk;
  lua_getfield(L, -1, "layout");
  read_layout(L, rows);
  lua_pop(L, 1);
  walk->reader.reads_ahead = true;
  return reader_seek(&walk->reader, walk_integer(L, "start")) &&
         pass_to_row_start(&rows->csv, (CsvState)walk_integer(L, "state"));
}

static void release(Walk *walk) {
  csv_release(walk);
  buffer_free(&((Rows *)walk)->missing);
}

int csv_rows_iterate(lua_State *L) {
  static const WalkMethods methods = {"csv", sizeof(Rows), begin, next, release};
  return walk_iterate(L, &methods);
}
