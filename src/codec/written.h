/* Where each object was written. Most values repeat few objects or none, and a map of them all
 * would cost a cache miss for each. So an object gets only a bit, in a word that it shares with its
 * neighbors in memory, and a line in a log. The log is indexed as far as a repeat requires. */
#ifndef MPILUA_CODEC_WRITTEN_H
#define MPILUA_CODEC_WRITTEN_H

#include "base/buffer.h"
#include "codec/seen.h"

typedef struct {
  Buffer log;     /* of SeenEntry */
  size_t indexed; /* how many of those are in the index */
  Seen regions;   /* the `offset` of a region holds its bits */
  Seen index;
} Written;

typedef enum { WRITTEN_NOW, WRITTEN_BEFORE, WRITTEN_NO_MEMORY } WrittenWhen;

void written_init(Written *written);
/* Notes `*offset` for a new address, or sets it to what was noted. */
WrittenWhen written_note(Written *written, uintptr_t address, size_t *offset);
void written_free(Written *written);

#endif
