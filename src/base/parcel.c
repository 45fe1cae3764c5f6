#include "base/parcel.h"

#include "base/block.h"

bool parcel_add_piece(Parcel *parcel, const void *data, size_t size) {
  Span piece = {(void *)data, size};
  return buffer_append(&parcel->pieces, &piece, sizeof piece);
}

void parcel_free(Parcel *parcel) {
  Span *pieces = parcel_pieces(parcel);
  for (size_t i = 0; parcel->owns_pieces && i < parcel_piece_count(parcel); i++)
    block_free(pieces[i].data, pieces[i].size);
  buffer_free(&parcel->head);
  buffer_free(&parcel->pieces);
  *parcel = (Parcel){0};
}
