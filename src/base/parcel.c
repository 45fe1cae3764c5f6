#include "base/parcel.h"

#include <string.h>

#include "base/allocate.h"

size_t parcel_size(const Parcel *parcel) {
  size_t size = parcel->head.size;
  for (size_t i = 0; i < parcel_piece_count(parcel); i++) size += parcel_pieces(parcel)[i].size;
  return size;
}

bool parcel_add_piece(Parcel *parcel, const void *data, size_t size) {
  Span piece = {(void *)data, size};
  return buffer_append(&parcel->pieces, &piece, sizeof piece);
}

bool parcel_clone(Parcel *copy, const Parcel *parcel) {
  copy->owns_pieces = true;
  copy->fragile = parcel->fragile;
  if (!buffer_append(&copy->head, parcel->head.data, parcel->head.size)) return false;
  if (!buffer_reserve(&copy->pieces, parcel->pieces.size)) return false;
  for (size_t i = 0; i < parcel_piece_count(parcel); i++) {
    Span piece = parcel_pieces(parcel)[i];
    void *block = allocate_large(piece.size);
    if (!block) return false;
    parcel_add_piece(copy, memcpy(block, piece.data, piece.size), piece.size);
  }
  return true;
}

void parcel_free(Parcel *parcel) {
  Span *pieces = parcel_pieces(parcel);
  for (size_t i = 0; parcel->owns_pieces && i < parcel_piece_count(parcel); i++)
    free(pieces[i].data);
  buffer_free(&parcel->head);
  buffer_free(&parcel->pieces);
  *parcel = (Parcel){0};
}
