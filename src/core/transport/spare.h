/* A small call makes and frees an envelope and a message at every hop. Keeping the last block of
 * each for the next spares it both trips to malloc. */
#ifndef MPILUA_CORE_TRANSPORT_SPARE_H
#define MPILUA_CORE_TRANSPORT_SPARE_H

#include <stdint.h>
#include <stdlib.h>

#include "core/support/fatal.h"

typedef struct {
  void *block;
  uint32_t size; /* 0 if there is none */
} Spare;

/* Raises `*size` to that of the block, which is less than twice as much. */
static inline void *spare_take(Spare *spare, uint32_t *size) {
  if (*size <= spare->size && spare->size < 2 * *size) {
    *size = spare->size;
    spare->size = 0;
    return spare->block;
  }
  void *block = malloc(*size);
  fatal_check_memory(block);
  return block;
}

static inline void spare_give(Spare *spare, void *block, uint32_t size) {
  if (spare->size) free(spare->block);
  *spare = (Spare){block, size};
#ifdef __SANITIZE_ADDRESS__ /* which must see every block freed */
  free(block);
  spare->size = 0;
#endif
}

#endif
