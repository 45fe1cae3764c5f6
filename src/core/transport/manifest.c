#include "core/transport/manifest.h"

#include <string.h>

#include "base/allocate.h"
#include "core/support/fatal.h"

void manifest_write(const Payload *payload, size_t eager_limit, Buffer *manifest) {
  size_t sizes[] = {payload->head.size, payload->pieces.size};
  fatal_check_memory(buffer_append(manifest, sizes, sizeof sizes));
  if (!manifest_is_whole(payload, eager_limit)) return;
  fatal_check_memory(buffer_append(manifest, payload->head.data, payload->head.size));
  fatal_check_memory(buffer_append(manifest, payload->pieces.data, payload->pieces.size));
}

bool manifest_read(const void *manifest, size_t eager_limit, Payload *payload) {
  size_t sizes[2];
  memcpy(sizes, manifest, sizeof sizes);
  if (!buffer_reserve(&payload->head, sizes[0]) || !buffer_reserve(&payload->pieces, sizes[1]))
    return false;
  payload->head.size = sizes[0];
  payload->pieces.size = sizes[1];
  if (!manifest_is_whole(payload, eager_limit)) return true;
  const char *contents = (const char *)manifest + sizeof sizes;
  if (sizes[0]) memcpy(payload->head.data, contents, sizes[0]);
  if (sizes[1]) memcpy(payload->pieces.data, contents + sizes[0], sizes[1]);
  return true;
}

static bool fits(const Payload *payload, const Payload *landing) {
  return landing && payload_piece_count(landing) == 1 && payload_piece_count(payload) == 1 &&
         payload_pieces(landing)->size == payload_pieces(payload)->size &&
         landing->head.size == payload->head.size &&
         memcmp(landing->head.data, payload->head.data, payload->head.size) == 0;
}

bool manifest_place_pieces(Payload *payload, const Payload *landing) {
  Span *pieces = payload_pieces(payload);
  if (fits(payload, landing)) {
    pieces->data = payload_pieces(landing)->data;
    return true;
  }
  bool placed = true;
  for (size_t i = 0; i < payload_piece_count(payload); i++) {
    pieces[i].data = placed ? allocate_large(pieces[i].size) : NULL;
    placed = pieces[i].data != NULL;
  }
  payload->owns_pieces = true;
  return placed;
}
