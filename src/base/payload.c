#include "base/payload.h"

#include <string.h>

#include "base/allocate.h"

size_t payload_size(const Payload *payload) {
  size_t size = payload->head.size;
  for (size_t i = 0; i < payload_piece_count(payload); i++) size += payload_pieces(payload)[i].size;
  return size;
}

bool payload_add_piece(Payload *payload, const void *data, size_t size) {
  Span piece = {(void *)data, size};
  return buffer_append(&payload->pieces, &piece, sizeof piece);
}

bool payload_clone(Payload *copy, const Payload *payload) {
  copy->owns_pieces = true;
  copy->fragile = payload->fragile;
  if (!buffer_append(&copy->head, payload->head.data, payload->head.size)) return false;
  if (!buffer_reserve(&copy->pieces, payload->pieces.size)) return false;
  for (size_t i = 0; i < payload_piece_count(payload); i++) {
    Span piece = payload_pieces(payload)[i];
    void *block = allocate_large(piece.size);
    if (!block) return false;
    payload_add_piece(copy, memcpy(block, piece.data, piece.size), piece.size);
  }
  return true;
}

void payload_free(Payload *payload) {
  Span *pieces = payload_pieces(payload);
  for (size_t i = 0; payload->owns_pieces && i < payload_piece_count(payload); i++)
    free(pieces[i].data);
  buffer_free(&payload->head);
  buffer_free(&payload->pieces);
  *payload = (Payload){0};
}
