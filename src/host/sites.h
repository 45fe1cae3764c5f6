/* The call sites that this rank comes across, numbered from 0 through a hash table. */
#ifndef MPILUA_HOST_SITES_H
#define MPILUA_HOST_SITES_H

#include <stddef.h>
#include <stdint.h>

#include "binding/call/site.h"

/* What one call cost. Times are in seconds. */
typedef struct {
  size_t site;  /* its number */
  double start; /* since all ranks started */
  double duration;
  double wait;
  double operators;
  uint64_t bytes;
  int awaited;    /* as in Counters */
  bool is_sequel; /* as in Observer */
} Measurement;

/* Zeroes the bytes after each text, as sites_number needs. */
void sites_fill(Site *site, const char *call, const char *place);

size_t sites_number(const Site *site);
/* Good until the next new site. */
const Site *sites_at(size_t number);

#endif
