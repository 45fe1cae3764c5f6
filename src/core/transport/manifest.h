/* What a receiver must know to make room for a large payload: the sizes of its head and of its list
 * of pieces, and those two themselves if they are small. */
#ifndef MPILUA_CORE_TRANSPORT_MANIFEST_H
#define MPILUA_CORE_TRANSPORT_MANIFEST_H

#include "base/payload.h"

/* Can the payload travel inside an envelope? */
static inline bool manifest_not_needed(const Payload *payload, size_t eager_limit) {
  return payload->pieces.size == 0 && payload->head.size <= eager_limit;
}

/* Are the head and the list of pieces part of the manifest? If not, they are to be moved next. */
static inline bool manifest_is_whole(const Payload *payload, size_t eager_limit) {
  return payload->head.size + payload->pieces.size <= eager_limit;
}

void manifest_write(const Payload *payload, size_t eager_limit, Buffer *manifest);

/* These two return false if memory runs out. The first fills an empty payload. */
bool manifest_read(const void *manifest, size_t eager_limit, Payload *payload);
/* Gives each listed piece its memory: that of `landing` (optional), if it has an equal head. */
bool manifest_place_pieces(Payload *payload, const Payload *landing);

#endif
