#include "core/manifest.h"

#include <string.h>

#include "base/allocate.h"
#include "core/support/fatal.h"

void manifest_write(const Parcel *parcel, size_t ride_limit, Buffer *manifest) {
  size_t sizes[] = {parcel->head.size, parcel->pieces.size};
  fatal_check_memory(buffer_append(manifest, sizes, sizeof sizes));
  if (!manifest_is_whole(parcel, ride_limit)) return;
  fatal_check_memory(buffer_append(manifest, parcel->head.data, parcel->head.size));
  fatal_check_memory(buffer_append(manifest, parcel->pieces.data, parcel->pieces.size));
}

bool manifest_read(const void *manifest, size_t ride_limit, Parcel *parcel) {
  size_t sizes[2];
  memcpy(sizes, manifest, sizeof sizes);
  if (!buffer_reserve(&parcel->head, sizes[0]) || !buffer_reserve(&parcel->pieces, sizes[1]))
    return false;
  parcel->head.size = sizes[0];
  parcel->pieces.size = sizes[1];
  if (!manifest_is_whole(parcel, ride_limit)) return true;
  const char *contents = (const char *)manifest + sizeof sizes;
  if (sizes[0]) memcpy(parcel->head.data, contents, sizes[0]);
  if (sizes[1]) memcpy(parcel->pieces.data, contents + sizes[0], sizes[1]);
  return true;
}

static bool fits(const Parcel *parcel, const Parcel *landing) {
  return landing && parcel_piece_count(landing) == 1 && parcel_piece_count(parcel) == 1 &&
         parcel_pieces(landing)->size == parcel_pieces(parcel)->size &&
         landing->head.size == parcel->head.size &&
         memcmp(landing->head.data, parcel->head.data, parcel->head.size) == 0;
}

bool manifest_place_pieces(Parcel *parcel, const Parcel *landing) {
  Span *pieces = parcel_pieces(parcel);
  if (fits(parcel, landing)) {
    pieces->data = parcel_pieces(landing)->data;
    return true;
  }
  bool placed = true;
  for (size_t i = 0; i < parcel_piece_count(parcel); i++) {
    pieces[i].data = placed ? allocate_large(pieces[i].size) : NULL;
    placed = pieces[i].data != NULL;
  }
  parcel->owns_pieces = true;
  return placed;
}
