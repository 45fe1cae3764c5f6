/* The buffers of raw collectives, checked so that MPI stays inside them. */
#ifndef MPILUA_BINDING_RAW_BUFFERS_H
#define MPILUA_BINDING_RAW_BUFFERS_H

#include "binding/raw/call.h"

typedef struct {
  Array *send; /* NULL where this rank has no use for it */
  Array *receive;
  bool in_place;
} RawBuffers;

typedef struct {
  int *counts;
  int *displacements;
} RawLayout;

/* An index of 0 stands for a buffer that MPI ignores on this rank. */
RawBuffers raw_read_buffers(RawCall *call, int send_index, int receive_index);
/* For MPI: the memory of a buffer, NULL for none, or MPI_IN_PLACE. */
const void *raw_source(const RawBuffers *buffers);
void *raw_target(const RawBuffers *buffers);

/* The elements that `whole` has for each rank. `part`, unless in place, must be one such block. */
int raw_block_count(RawCall *call, const Array *whole, const Array *part, bool in_place);
/* Raises unless the buffer has exactly `count` elements. */
void raw_check_count(RawCall *call, const Array *buffer, size_t count, const char *what);

/* Makes room for that many layouts, which the call keeps alive. */
int *raw_layout_room(RawCall *call, int layouts);
/* Reads the counts at `index` and the displacements after them into `room`. */
RawLayout raw_read_layout(RawCall *call, int index, const Array *buffer, int *room);

#endif
