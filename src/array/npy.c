/* A file starts with a magic string, a version, the length of a text, and that text: a Python
 * literal such as {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }. */
#include "array/npy.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAGIC_SIZE = 6, LENGTH_AT = 8, ALIGNMENT = 64, WORD_SIZE = 24 };
enum { HAS_DESCR = 1, HAS_ORDER = 2, HAS_SHAPE = 4, HAS_ALL = 7 };

static const char magic[MAGIC_SIZE] = {'\x93', 'N', 'U', 'M', 'P', 'Y'};
static const char native_order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<';
static const char *const codes[DTYPE_COUNT] = {"i1", "i2", "i4", "i8", "u1",  "u2", "u4",
                                               "u8", "f4", "f8", "c8", "c16", "b1"};

typedef struct {
  const char *cursor;
  const char *end;
  NpyHeader *header;
} Parser;

__attribute__((format(printf, 2, 3))) static bool refuse(NpyHeader *header, const char *format,
                                                         ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(header->cause, sizeof header->cause, format, arguments);
  va_end(arguments);
  return false;
}

static bool expected(const Parser *parser, const char *what) {
  return refuse(parser->header, "the header is malformed: expected %s", what);
}

/* The next character that is no white space, or 0 at the end. */
static char peek(Parser *parser) {
  for (; parser->cursor < parser->end; parser->cursor++)
    if (!*parser->cursor || !strchr(" \t\r\n", *parser->cursor)) return *parser->cursor;
  return '\0';
}

static bool take(Parser *parser, const char *token) {
  size_t length = strlen(token);
  if (!peek(parser) || (size_t)(parser->end - parser->cursor) < length) return false;
  if (memcmp(parser->cursor, token, length) != 0) return false;
  parser->cursor += length;
  return true;
}

/* Only printable ASCII, since the word may end up in a message. */
static bool take_quoted(Parser *parser, char word[WORD_SIZE]) {
  char quote = peek(parser);
  if (!take(parser, "'") && !take(parser, "\"")) return false;
  for (size_t length = 0; length < WORD_SIZE && parser->cursor < parser->end; length++) {
    char next = *parser->cursor++;
    if (next < ' ' || next > '~') return false;
    word[length] = next;
    if (next != quote) continue;
    word[length] = '\0';
    return true;
  }
  return false;
}

static const char *describe_foreign(const char *code) {
  switch (code[0]) {
  case 'O': return "Python objects";
  case 'V': return "records";
  case 'S':
  case 'U': return "strings";
  case 'M':
  case 'm': return "dates or durations";
  default: return strcmp(code, "f2") == 0 ? "float16" : "elements of another type";
  }
}

static bool parse_descr(Parser *parser) {
  NpyHeader *header = parser->header;
  if (peek(parser) == '[')
    return refuse(header, "it holds records (a structured dtype), which an array cannot");
  char descr[WORD_SIZE];
  if (!take_quoted(parser, descr)) return expected(parser, "a dtype");
  const char *code = descr + (descr[0] && strchr("<>|=", descr[0]));
  header->swapped = (descr[0] == '<' || descr[0] == '>') && descr[0] != native_order;
  for (int dtype = 0; dtype < DTYPE_COUNT; dtype++) {
    header->layout.dtype = (Dtype)dtype;
    if (strcmp(code, codes[dtype]) == 0) return true;
  }
  return refuse(header, "it holds %s (dtype '%s'), which an array cannot", describe_foreign(code),
                descr);
}

static bool parse_order(Parser *parser) {
  parser->header->fortran_order = take(parser, "True");
  return parser->header->fortran_order || take(parser, "False") ||
         expected(parser, "True or False");
}

static bool at_digit(const Parser *parser) {
  return parser->cursor < parser->end && *parser->cursor >= '0' && *parser->cursor <= '9';
}

static bool parse_length(Parser *parser, size_t *length) {
  if (!peek(parser) || !at_digit(parser)) return expected(parser, "the length of an axis");
  for (*length = 0; at_digit(parser); parser->cursor++)
    if (__builtin_mul_overflow(*length, 10, length) ||
        __builtin_add_overflow(*length, *parser->cursor - '0', length))
      return refuse(parser->header, "the size of its shape overflows");
  take(parser, "L"); /* as Python 2 wrote long integers */
  return true;
}

static bool parse_shape(Parser *parser) {
  Layout *layout = &parser->header->layout;
  if (!take(parser, "(")) return expected(parser, "a shape");
  for (layout->axes = 0; !take(parser, ")"); layout->axes++) {
    if (layout->axes == LAYOUT_MAX_AXES)
      return refuse(parser->header, "it has more than %d axes", LAYOUT_MAX_AXES);
    if (!parse_length(parser, &layout->shape[layout->axes])) return false;
    if (!take(parser, ",") && peek(parser) != ')') return expected(parser, "',' or ')'");
  }
  if (layout->axes == 0) layout->shape[layout->axes++] = 1;
  return true;
}

/* Returns which entry it was, or 0. */
static int parse_entry(Parser *parser) {
  char key[WORD_SIZE];
  if (!take_quoted(parser, key) || !take(parser, ":")) return expected(parser, "a key");
  if (strcmp(key, "descr") == 0) return parse_descr(parser) ? HAS_DESCR : 0;
  if (strcmp(key, "fortran_order") == 0) return parse_order(parser) ? HAS_ORDER : 0;
  if (strcmp(key, "shape") == 0) return parse_shape(parser) ? HAS_SHAPE : 0;
  return refuse(parser->header, "the header has an unknown key '%s'", key);
}

static bool parse_dictionary(Parser *parser) {
  if (!take(parser, "{")) return expected(parser, "'{'");
  int seen = 0;
  while (!take(parser, "}")) {
    int entry = parse_entry(parser);
    if (!entry) return false;
    seen |= entry;
    if (!take(parser, ",") && peek(parser) != '}') return expected(parser, "',' or '}'");
  }
  if (seen != HAS_ALL) return expected(parser, "descr, fortran_order and shape");
  peek(parser);
  return parser->cursor == parser->end || expected(parser, "nothing after '}'");
}

static bool check_magic(const char *start, size_t size, NpyHeader *header) {
  if (size == 0) return refuse(header, "the file is empty");
  if (memcmp(start, magic, size < MAGIC_SIZE ? size : MAGIC_SIZE) == 0) return true;
  bool zipped = size >= 2 && memcmp(start, "PK", 2) == 0;
  return refuse(header, "not a .npy file%s", zipped ? " but a zip or .npz archive; unzip it" : "");
}

/* Sets the offset of the elements, and returns that of the text or 0. */
static size_t parse_preamble(const unsigned char *start, size_t size, uint64_t file_size,
                             NpyHeader *header) {
  static const char cut[] = "the file is cut short, in its header";
  if (size < LENGTH_AT) return refuse(header, cut);
  int major = start[MAGIC_SIZE];
  int minor = start[MAGIC_SIZE + 1];
  if (major < 1 || major > 3 || minor != 0)
    return refuse(header, "unknown version %d.%d of the .npy format", major, minor);
  size_t text_at = LENGTH_AT + (major == 1 ? 2 : 4);
  if (size < text_at) return refuse(header, cut);
  uint64_t length = 0;
  for (size_t i = text_at; i > LENGTH_AT; i--) length = length << 8 | start[i - 1];
  header->offset = text_at + length;
  return header->offset <= file_size ? text_at : refuse(header, cut);
}

bool npy_parse(const char *start, size_t size, uint64_t file_size, NpyHeader *header) {
  *header = (NpyHeader){0};
  if (!check_magic(start, size, header)) return false;
  size_t text_at = parse_preamble((const unsigned char *)start, size, file_size, header);
  if (!text_at) return false;
  Parser parser = {start + text_at, start + (header->offset < size ? header->offset : size),
                   header};
  if (!parse_dictionary(&parser)) return false;
  /* The header's line feed was pushed out of it, and has moved every element. */
  if (parser.end[-1] == '\r')
    return refuse(header, "its line ends were converted, as by a transfer in text mode");
  size_t bytes = 0;
  if (!layout_bytes(&header->layout, &bytes))
    return refuse(header, "the size of its shape overflows");
  if (bytes <= file_size - header->offset) return true;
  return refuse(header, "the file is cut short: it has %" PRIu64 " of %zu bytes of elements",
                file_size - header->offset, bytes);
}

size_t npy_format(const Layout *layout, char header[NPY_HEADER_SIZE]) {
  enum { TEXT_AT = LENGTH_AT + 2 };
  size_t size = TEXT_AT;
  size += (size_t)snprintf(
      header + size, NPY_HEADER_SIZE - size, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
      dtype_size(layout->dtype) == 1 ? '|' : native_order, codes[layout->dtype]);
  for (int axis = 0; axis < layout->axes; axis++)
    size += (size_t)snprintf(header + size, NPY_HEADER_SIZE - size, axis ? ", %zu" : "%zu",
                             layout->shape[axis]);
  size += (size_t)snprintf(header + size, NPY_HEADER_SIZE - size, "%s), }",
                           layout->axes == 1 ? "," : "");
  while ((size + 1) % ALIGNMENT) header[size++] = ' ';
  header[size++] = '\n';
  const unsigned char version_and_length[] = {1, 0, (size - TEXT_AT) % 256, (size - TEXT_AT) / 256};
  memcpy(header, magic, MAGIC_SIZE);
  memcpy(header + MAGIC_SIZE, version_and_length, sizeof version_and_length);
  return size;
}
