#include "base/buffer.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_CAPACITY = 128 };

bool buffer_reserve(Buffer *buffer, size_t extra) {
  if (extra > PTRDIFF_MAX - buffer->size) return false;
  size_t needed = buffer->size + extra;
  if (needed <= buffer->capacity) return true;
  size_t capacity = buffer->capacity ? 2 * buffer->capacity : SMALLEST_CAPACITY;
  if (capacity < needed) capacity = needed;
  unsigned char *data = realloc(buffer->data, capacity);
  if (!data) return false;
  buffer->data = data;
  buffer->capacity = capacity;
  return true;
}

bool buffer_append(Buffer *buffer, const void *data, size_t size) {
  if (size == 0) return true;
  if (!buffer_reserve(buffer, size)) return false;
  memcpy(buffer->data + buffer->size, data, size);
  buffer->size += size;
  return true;
}

bool buffer_format(Buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  if (length < 0 || !buffer_reserve(buffer, (size_t)length + 1)) return false;
  va_start(arguments, format);
  vsnprintf((char *)buffer->data + buffer->size, (size_t)length + 1, format, arguments);
  va_end(arguments);
  buffer->size += (size_t)length;
  return true;
}
