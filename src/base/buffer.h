/* A growable run of bytes. A zeroed Buffer is empty. */
#ifndef MPILUA_BASE_BUFFER_H
#define MPILUA_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

typedef struct {
  void *data;
  size_t size;
} Span;

typedef struct {
  unsigned char *data;
  size_t size;
  size_t capacity; /* 0 with `data` set: a view of memory that someone else owns, never to grow */
} Buffer;

/* These return false, and leave the buffer as it was, if memory runs out. */
bool buffer_reserve(Buffer *buffer, size_t extra);
bool buffer_append(Buffer *buffer, const void *data, size_t size);
/* Keeps a terminating zero after the text, which `size` does not count. */
bool buffer_format(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline void buffer_free(Buffer *buffer) {
  if (buffer->capacity) free(buffer->data);
  *buffer = (Buffer){0};
}

#endif
