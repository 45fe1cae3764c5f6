/* What a receiver must know to make room for a large parcel: the sizes of its head and of its list
 * of pieces, and those two themselves if they are small. */
#ifndef MPILUA_CORE_MANIFEST_H
#define MPILUA_CORE_MANIFEST_H

#include "base/parcel.h"

/* Can the parcel travel inside an envelope? */
static inline bool manifest_not_needed(const Parcel *parcel, size_t ride_limit) {
  return parcel->pieces.size == 0 && parcel->head.size <= ride_limit;
}

/* Are the head and the list of pieces part of the manifest? If not, they are to be moved next. */
static inline bool manifest_is_whole(const Parcel *parcel, size_t ride_limit) {
  return parcel->head.size + parcel->pieces.size <= ride_limit;
}

void manifest_write(const Parcel *parcel, size_t ride_limit, Buffer *manifest);

/* These two return false if memory runs out. The first fills an empty parcel. */
bool manifest_read(const void *manifest, size_t ride_limit, Parcel *parcel);
/* Gives each listed piece its memory: that of `landing` (optional), if it has an equal head. */
bool manifest_place_pieces(Parcel *parcel, const Parcel *landing);

#endif
