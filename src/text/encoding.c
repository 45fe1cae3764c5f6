#include "text/encoding.h"

#include <errno.h>
#include <string.h>

#define NO_CONVERTER ((iconv_t)(-1))
#define ICONV_FAILED ((size_t)(-1))

/* No encoding makes more UTF-8 of one byte than TSCII's four characters. */
enum { MOST_BYTES_OUT = 16 };

static bool is_ascii(Span text) {
  unsigned char bits = 0;
  for (size_t i = 0; i < text.size; i++) bits |= ((const unsigned char *)text.data)[i];
  return bits < 0x80;
}

/* iconv could tell, but one call of it takes as long as reading several fields. */
bool encoding_is_utf8(Span text) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  if (is_ascii(text)) return true;
  const unsigned char *bytes = text.data;
  for (size_t i = 0, size; i < text.size; i += size) {
    size = bytes[i] < 0x80 ? 1 : bytes[i] < 0xE0 ? 2 : bytes[i] < 0xF0 ? 3 : 4;
    if (size == 1) continue;
    if (bytes[i] < 0xC0 || bytes[i] > 0xF4 || size > text.size - i) return false;
    uint32_t code = bytes[i] & 0x7FU >> size;
    for (size_t k = i + 1; k < i + size; k++) {
      if ((bytes[k] & 0xC0) != 0x80) return false;
      code = code << 6 | (bytes[k] & 0x3F);
    }
    if (code < least[size] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return false;
  }
  return true;
}

/* With `in` NULL, iconv gives up a letter that it held back to see whether an accent follows. */
static bool append_converted(Encoding *encoding, char **in, size_t *left) {
  Buffer *buffer = &encoding->converted;
  for (;;) {
    if (!buffer_reserve(buffer, *left + MOST_BYTES_OUT)) return false;
    char *out = (char *)buffer->data + buffer->size;
    size_t room = buffer->capacity - buffer->size;
    size_t status = iconv(encoding->converter, in, left, &out, &room);
    buffer->size = buffer->capacity - room;
    if (status != ICONV_FAILED || errno != E2BIG) return status != ICONV_FAILED;
  }
}

static bool convert(Encoding *encoding, Span *text) {
  char *in = text->data;
  size_t left = text->size;
  encoding->converted.size = 0;
  iconv(encoding->converter, NULL, NULL, NULL, NULL);
  if (!append_converted(encoding, &in, &left) || !append_converted(encoding, NULL, &left))
    return false;
  *text = (Span){encoding->converted.data, encoding->converted.size};
  return true;
}

bool encoding_convert(Encoding *encoding, Span *text) {
  if (!encoding->name || encoding->needs_filter || is_ascii(*text)) return true;
  return convert(encoding, text);
}

static bool keeps(Encoding *encoding, void *bytes, size_t size) {
  Span text = {bytes, size};
  return convert(encoding, &text) && text.size == size && memcmp(text.data, bytes, size) == 0;
}

/* EINVAL says that a byte is only the start of a character. */
static bool is_bytewise(Encoding *encoding) {
  for (int code = 0; code <= UINT8_MAX; code++) {
    unsigned char byte = (unsigned char)code;
    if (!keeps(encoding, &byte, 1) &&
        (code < 0x80 || (!convert(encoding, &(Span){&byte, 1}) && errno == EINVAL)))
      return false;
  }
  return true;
}

bool encoding_open(Encoding *encoding, const char *name) {
  iconv_t converter = iconv_open("UTF-8", name);
  if (converter == NO_CONVERTER) return false;
  *encoding = (Encoding){.name = name, .converter = converter};
  char sample[] = "\xC3\xA9\xE2\x82\xAC";
  encoding->is_utf8 = keeps(encoding, sample, strlen(sample));
  encoding->needs_filter = !encoding->is_utf8 && !is_bytewise(encoding);
  return true;
}

void encoding_close(Encoding *encoding) {
  if (encoding->name) iconv_close(encoding->converter);
  buffer_free(&encoding->converted);
  *encoding = (Encoding){0};
}

typedef struct {
  Input input;
  const char *name;
  iconv_t converter;
  int64_t bytes_taken;
  char *next;
  size_t left;
  char block[INPUT_BLOCK];
} Filter;

/* Keeps the start of a character that the block ended in. */
static int64_t take_block(Filter *filter) {
  Input *from = filter->input.from;
  filter->next = memmove(filter->block, filter->next, filter->left);
  int64_t got = from->read(from, filter->block + filter->left, INPUT_BLOCK - filter->left);
  if (got > 0) {
    filter->left += (size_t)got;
    filter->bytes_taken += got;
  }
  return got;
}

static int64_t read_converted(Input *input, void *start, size_t room) {
  Filter *filter = (Filter *)input;
  char *out = start;
  for (;;) {
    size_t status = iconv(filter->converter, &filter->next, &filter->left, &out, &room);
    if (out != start) break;
    bool is_invalid = status == ICONV_FAILED && errno == EILSEQ;
    int64_t got = is_invalid ? 0 : take_block(filter);
    if (got == INPUT_FAILED) return got;
    if (got > 0) continue;
    if (filter->left > 0) {
      complain(input->complaint, "is not valid %s at byte %lld; give its right encoding",
               filter->name, (long long)filter->bytes_taken - (long long)filter->left);
      return INPUT_FAILED;
    }
    iconv(filter->converter, NULL, NULL, &out, &room);
    break;
  }
  return out - (char *)start;
}

static void release(Input *input) {
  Filter *filter = (Filter *)input;
  if (filter->converter != NO_CONVERTER) iconv_close(filter->converter);
}

/* Each file has a converter of its own, since one remembers the byte order that it has met. */
bool encoding_add_filter(const Encoding *encoding, Input **top) {
  Filter *filter =
      input_add_filter(top, sizeof *filter, (Input){.read = read_converted, .release = release});
  if (!filter) return false;
  filter->name = encoding->name;
  filter->next = filter->block;
  filter->converter = iconv_open("UTF-8", encoding->name);
  return filter->converter != NO_CONVERTER ||
         complain(filter->input.complaint, "cannot be converted: %s", strerror(errno));
}
