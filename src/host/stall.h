/* The report of a time-out. */
#ifndef MPILUA_HOST_STALL_H
#define MPILUA_HOST_STALL_H

#include "base/buffer.h"

/* Prints a line for each group of ranks in `reports`, to which it adds those that are missing. */
void stall_print(Buffer *reports);

#endif
