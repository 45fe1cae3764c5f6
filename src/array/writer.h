/* Writes runs of bytes into a file that other processes, on any host, are writing other bytes of.
 * Small runs that follow each other are joined into one write. The first failure is kept until the
 * end, and what comes after it is dropped. */
#ifndef MPILUA_ARRAY_WRITER_H
#define MPILUA_ARRAY_WRITER_H

#include <stdint.h>

#include "base/buffer.h"

typedef struct {
  bool is_open;
  int file;
  const char *cause;
  Buffer pending;
  uint64_t pending_offset;
} Writer;

/* The file must exist. */
void writer_open(Writer *writer, const char *path);
void writer_put(Writer *writer, uint64_t offset, Span bytes);

/* Waits for the disk. Returns NULL, or the cause of the first failure. It may be called again, and
 * on a zeroed Writer. */
const char *writer_close(Writer *writer);

#endif
