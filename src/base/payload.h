/* A value on its way between ranks: serialized bytes, and the large pieces (arrays, long strings)
 * that travel from their own memory. The codec fills and reads payloads, the core moves them, and
 * neither knows the other. A zeroed Payload is empty. */
#ifndef MPILUA_BASE_PAYLOAD_H
#define MPILUA_BASE_PAYLOAD_H

#include "base/buffer.h"

typedef struct {
  Buffer head;
  Buffer pieces;    /* of Span */
  bool owns_pieces; /* they are blocks; whoever adopts one sets its `data` to NULL */
  bool fragile;     /* rebuilding the value can fail for a reason other than lack of memory */
} Payload;

static inline size_t payload_piece_count(const Payload *payload) {
  return payload->pieces.size / sizeof(Span);
}

static inline Span *payload_pieces(const Payload *payload) {
  return (Span *)(void *)payload->pieces.data;
}

/* A payload with no pieces, whose head is the caller's memory. */
static inline Payload payload_view(const void *head, size_t size) {
  return (Payload){.head = {.data = (unsigned char *)head, .size = size}};
}

/* Of the head and the pieces. */
size_t payload_size(const Payload *payload);

/* Borrows the memory. False if memory runs out. */
bool payload_add_piece(Payload *payload, const void *data, size_t size);
/* Fills an empty payload with a copy that owns all its memory. False if memory runs out. */
bool payload_clone(Payload *copy, const Payload *payload);
void payload_free(Payload *payload);

#endif
