/* A value on its way between ranks: serialized bytes, and the large pieces (arrays, long strings)
 * that travel from their own memory. The codec fills and reads parcels, the core moves them, and
 * neither knows the other. A zeroed Parcel is empty. */
#ifndef MPILUA_BASE_PARCEL_H
#define MPILUA_BASE_PARCEL_H

#include "base/buffer.h"

typedef struct {
  Buffer head;
  Buffer pieces;    /* of Span */
  bool owns_pieces; /* they are blocks; whoever adopts one sets its `data` to NULL */
  bool fragile;     /* rebuilding the value can fail for a reason other than lack of memory */
} Parcel;

static inline size_t parcel_piece_count(const Parcel *parcel) {
  return parcel->pieces.size / sizeof(Span);
}

static inline Span *parcel_pieces(const Parcel *parcel) {
  return (Span *)(void *)parcel->pieces.data;
}

/* A parcel with no pieces, whose head is the caller's memory. */
static inline Parcel parcel_view(const void *head, size_t size) {
  return (Parcel){.head = {.data = (unsigned char *)head, .size = size}};
}

/* Of the head and the pieces. */
size_t parcel_size(const Parcel *parcel);

/* Borrows the memory. False if memory runs out. */
bool parcel_add_piece(Parcel *parcel, const void *data, size_t size);
/* Fills an empty parcel with a copy that owns all its memory. False if memory runs out. */
bool parcel_clone(Parcel *copy, const Parcel *parcel);
void parcel_free(Parcel *parcel);

#endif
