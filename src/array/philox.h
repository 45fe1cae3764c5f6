/* Random numbers that depend only on a key and their position: Philox4x64-10, from Salmon, Moraes,
 * Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011). Users repeat results with
 * these streams, so no bit of them may ever change. */
#ifndef MPILUA_ARRAY_PHILOX_H
#define MPILUA_ARRAY_PHILOX_H

#include <stddef.h>
#include <stdint.h>

enum { PHILOX_RUN = 512, PHILOX_BLOCK = 4 };

typedef struct {
  uint64_t words[PHILOX_RUN + PHILOX_BLOCK];
} PhiloxRoom;

/* Each gives up to PHILOX_RUN numbers, from position `first` on, which counts from 0. The words lie
 * somewhere in the room. */
uint64_t *philox_words(uint64_t seed, uint64_t first, PhiloxRoom *room, size_t count);
void philox_normals(uint64_t seed, uint64_t first, double *out, size_t count);

#endif
