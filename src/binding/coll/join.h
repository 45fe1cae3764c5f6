/* Working out the array that blocks of rows from several ranks make together. */
#ifndef MPILUA_BINDING_COLL_JOIN_H
#define MPILUA_BINDING_COLL_JOIN_H

#include "base/dtype.h"
#include "base/payload.h"

/* Start with a zeroed Join, and set the first two fields. */
typedef struct {
  size_t *counts; /* of rows, by rank */
  bool flat;      /* all blocks count as having one axis */
  Layout layout;  /* of the whole so far */
  bool has_rows;
  bool conflicts;
  bool overflows;
} Join;

Layout join_flatten(const Layout *layout);
size_t join_row_bytes(const Layout *layout);
/* The layout as it travels, in its own memory. */
Payload join_announce(const Layout *layout);
/* Adds the block that a rank has announced. The ranks may come in any order. */
void join_add(Join *join, int rank, const Payload *announcement);

/* Writes what of a block must agree with the others: "float64[*, 3]". */
const char *join_describe(const Layout *layout, bool flat, char text[LAYOUT_TEXT_SIZE]);

#endif
