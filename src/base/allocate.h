/* Memory for large data, on huge pages where it fills one. The transport receives into such memory,
 * and arrays adopt it uncopied. */
#ifndef MPILUA_BASE_ALLOCATE_H
#define MPILUA_BASE_ALLOCATE_H

#include <stdlib.h>

/* Uninitialized, aligned for any element, and released with `free`. NULL only if the memory cannot
 * be had. */
void *allocate_large(size_t size);

#endif
