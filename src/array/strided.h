/* Copying a box of elements between two arrangements in memory. */
#ifndef MPILUA_ARRAY_STRIDED_H
#define MPILUA_ARRAY_STRIDED_H

#include "base/dtype.h"

typedef struct {
  char *data;                      /* the box's first element */
  size_t strides[LAYOUT_MAX_AXES]; /* in bytes */
} Strided;

/* The arrangement of a row-major array. */
Strided strided_of(const Layout *layout, void *data);

/* The two must not overlap. */
void strided_copy(const Layout *box, const Strided *to, const Strided *from);

#endif
