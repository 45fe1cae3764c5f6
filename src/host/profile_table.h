/* The table that --profile prints. */
#ifndef MPILUA_HOST_PROFILE_TABLE_H
#define MPILUA_HOST_PROFILE_TABLE_H

#include <stdint.h>

#include "host/sites.h"

/* Sums over the ranks that made calls at the site, but for the least and the most. */
typedef struct {
  Site site;
  int ranks;
  uint64_t calls;
  uint64_t bytes;
  double duration;
  double wait;
  double least_wait;
  double most_wait;
  double operators;
  int awaited; /* the rank that the others wait for; negative if none stands out */
} ProfileRow;

/* Sorts the rows, costliest first. `seconds` is how long the job ran. */
void profile_table_print(ProfileRow *rows, size_t count, double seconds);

#endif
