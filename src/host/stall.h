/* Where the ranks were, as a time-out and SIGTERM report it. */
#ifndef MPILUA_HOST_STALL_H
#define MPILUA_HOST_STALL_H

#include "base/buffer.h"

/* Adds the ranks that are missing from `reports`, as not answering. */
void stall_add_silent_ranks(Buffer *reports);
/* Prints a line for each group of ranks. */
void stall_print(const Buffer *reports);

#endif
