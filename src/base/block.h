/* Memory for bulk data. The transport receives into blocks, and arrays adopt them uncopied. */
#ifndef MPILUA_BASE_BLOCK_H
#define MPILUA_BASE_BLOCK_H

#include <stddef.h>

/* Uninitialized and aligned for any element; NULL only if the memory cannot be had. */
void *block_allocate(size_t size);
/* `size` is the one the block was allocated with. Accepts NULL. */
void block_free(void *block, size_t size);

#endif
