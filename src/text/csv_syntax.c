#include "text/csv_syntax.h"

#include <string.h>

/* A state is kept as the position of its successor in a word of `moves`. A step is then one shift,
 * and no load waits for the step before it. */
enum { STATE_BITS = 6, STATE_MASK = (1 << STATE_BITS) - 1 };

static CsvState next_state(const CsvSyntax *syntax, CsvState state, char byte) {
  if (state == CSV_BROKEN) return CSV_BROKEN;
  if (state == CSV_QUOTED) return byte == '"' ? CSV_AFTER_QUOTE : CSV_QUOTED;
  if (byte == '\n' || byte == '\r') return CSV_ROW_START;
  if (byte == syntax->separator) return CSV_FIELD_START;
  if (state == CSV_UNQUOTED) return CSV_UNQUOTED;
  if (byte == '"') return state == CSV_AFTER_FIELD ? CSV_BROKEN : CSV_QUOTED;
  if (state == CSV_AFTER_QUOTE || state == CSV_AFTER_FIELD)
    return byte == ' ' ? CSV_AFTER_FIELD : CSV_BROKEN;
  return byte == ' ' && syntax->is_padded ? CSV_FIELD_START : CSV_UNQUOTED;
}

static uint64_t moves_on(const CsvSyntax *syntax, char byte) {
  uint64_t moves = 0;
  for (CsvState state = 0; state < CSV_STATES; state++)
    moves |= (uint64_t)(next_state(syntax, state, byte) * STATE_BITS) << state * STATE_BITS;
  return moves;
}

void csv_syntax_init(CsvSyntax *syntax, char separator, bool is_padded) {
  *syntax = (CsvSyntax){.separator = separator, .is_padded = is_padded && separator != ' '};
  uint64_t ordinary = moves_on(syntax, '\0');
  for (int byte = 0; byte <= UINT8_MAX; byte++) syntax->moves[byte] = ordinary;
  const char special[] = {'"', ' ', '\n', '\r', separator};
  for (size_t i = 0; i < sizeof special; i++)
    syntax->moves[(unsigned char)special[i]] = moves_on(syntax, special[i]);
  syntax->ends_field['\n'] = syntax->ends_field['\r'] = true;
  syntax->ends_field[(unsigned char)separator] = true;
}

CsvState csv_advance(const CsvSyntax *syntax, CsvState state, Span text) {
  const unsigned char *bytes = text.data;
  if (state == CSV_BROKEN || (state == CSV_QUOTED && !memchr(bytes, '"', text.size))) return state;
  uint64_t shift = (uint64_t)state * STATE_BITS;
  for (size_t i = 0; i < text.size; i++) shift = syntax->moves[bytes[i]] >> (shift & STATE_MASK);
  return (CsvState)((shift & STATE_MASK) / STATE_BITS);
}

/* After a line or so, the states have merged into three at most: inside quotes, outside, broken. */
void csv_advance_all(const CsvSyntax *syntax, CsvState states[CSV_STATES], Span text) {
  bool is_known[CSV_STATES] = {false};
  CsvState ends[CSV_STATES];
  for (int i = 0; i < CSV_STATES; i++) {
    CsvState start = states[i];
    if (!is_known[start]) ends[start] = csv_advance(syntax, start, text);
    is_known[start] = true;
    states[i] = ends[start];
  }
}

static bool ends_field(const CsvSyntax *syntax, const char *at) {
  return syntax->ends_field[(unsigned char)*at];
}

/* These take a field from `*at`, and move to the byte that ends it. */

static CsvFault take_quoted(const CsvSyntax *syntax, char **at, char *end, CsvField *field) {
  *field = (CsvField){.text = *at + 1, .is_quoted = true};
  char *quote = memchr(field->text, '"', (size_t)(end - field->text));
  while (quote && quote + 1 < end && quote[1] == '"') {
    field->has_doubled_quotes = true;
    quote = memchr(quote + 2, '"', (size_t)(end - quote - 2));
  }
  if (!quote) return CSV_OPEN_QUOTE;
  field->size = (uint32_t)(quote - field->text);
  for (*at = quote + 1; *at < end && !ends_field(syntax, *at); ++*at)
    if (**at != ' ') return CSV_TEXT_AFTER_QUOTE;
  return CSV_SOUND;
}

static CsvFault take_field(const CsvSyntax *syntax, char **at, char *end, CsvField *field) {
  while (syntax->is_padded && *at < end && **at == ' ') ++*at;
  if (*at < end && **at == '"') return take_quoted(syntax, at, end, field);
  char *start = *at;
  char *stop = start;
  while (stop < end && !ends_field(syntax, stop)) stop++;
  *at = stop;
  while (syntax->is_padded && stop > start && stop[-1] == ' ') stop--;
  *field = (CsvField){.text = start, .size = (uint32_t)(stop - start)};
  return CSV_SOUND;
}

static CsvFault make_room(CsvRow *row) {
  row->memory.size = row->count * sizeof(CsvField);
  if (row->count == CSV_MOST_FIELDS) return CSV_TOO_WIDE;
  bool has_room = row->memory.size < row->memory.capacity;
  return has_room || buffer_reserve(&row->memory, sizeof(CsvField)) ? CSV_SOUND : CSV_NO_MEMORY;
}

static CsvFault split(const CsvSyntax *syntax, Span text, bool is_last, CsvRow *row) {
  char *start = text.data;
  char *end = start + text.size;
  row->count = 0;
  for (char *at = start;; at++) {
    row->size = (size_t)(at - start);
    CsvFault fault = make_room(row);
    if (!fault) fault = take_field(syntax, &at, end, csv_fields(row) + row->count);
    if (!is_last && (fault == CSV_OPEN_QUOTE || (!fault && at == end))) return CSV_UNFINISHED;
    if (fault) return fault;
    row->count++;
    if (at == end || *at == '\n' || *at == '\r') {
      row->size = (size_t)(at - start) + (at < end);
      return CSV_SOUND;
    }
  }
}

void csv_split(const CsvSyntax *syntax, Span text, bool is_last, CsvRow *row) {
  bool is_past_limit = text.size > CSV_LONGEST_ROW;
  if (is_past_limit) text.size = CSV_LONGEST_ROW + 1;
  row->fault = split(syntax, text, is_last && !is_past_limit, row);
  if (row->fault == CSV_UNFINISHED && is_past_limit) row->fault = CSV_TOO_LONG;
}

bool csv_is_blank(const CsvRow *row) {
  for (size_t i = 0; i < row->count; i++) {
    const CsvField *field = csv_fields(row) + i;
    if (field->is_quoted) return false;
    for (size_t k = 0; k < field->size; k++)
      if (field->text[k] != ' ' && field->text[k] != '\t') return false;
  }
  return !row->fault;
}
