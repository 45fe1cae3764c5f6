/* Cutting a range into blocks whose sizes differ by at most one, the larger ones first. */
#ifndef MPILUA_BASE_PARTITION_H
#define MPILUA_BASE_PARTITION_H

#include <stdint.h>

/* How many of `count` items come before block `part`, which may be `parts` to get the end. */
static inline uint64_t partition_start(uint64_t count, uint64_t parts, uint64_t part) {
  uint64_t remainder = count % parts;
  return count / parts * part + (part < remainder ? part : remainder);
}

/* The block that holds the item which has `before` others before it. */
static inline uint64_t partition_owner(uint64_t count, uint64_t parts, uint64_t before) {
  uint64_t smaller = count / parts;
  uint64_t remainder = count % parts;
  return before < remainder * (smaller + 1) ? before / (smaller + 1)
                                            : (before - remainder) / smaller;
}

#endif
