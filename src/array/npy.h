/* The header of NumPy's .npy files, versions 1.0 to 3.0. */
#ifndef MPILUA_ARRAY_NPY_H
#define MPILUA_ARRAY_NPY_H

#include <stdint.h>

#include "base/dtype.h"

/* A header of any array that we can hold fits NPY_HEADER_SIZE bytes, but for its padding. */
enum { NPY_HEADER_SIZE = 4096, NPY_CAUSE_SIZE = 160 };

typedef struct {
  Layout layout;      /* a file without axes gets one, of length 1 */
  bool swapped;       /* its byte order is not this machine's */
  bool fortran_order; /* the first axis varies fastest */
  uint64_t offset;    /* of the elements, which the file is long enough to hold */
  char cause[NPY_CAUSE_SIZE];
} NpyHeader;

/* `start` holds the first `size` bytes of the file. False, with `cause` set, if it is refused. */
bool npy_parse(const char *start, size_t size, uint64_t file_size, NpyHeader *header);

/* Writes the header for a row-major array in this machine's byte order, and returns its size. */
size_t npy_format(const Layout *layout, char header[NPY_HEADER_SIZE]);

#endif
