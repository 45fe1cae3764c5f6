/* What a function is translated for: the dtypes that go in and come out, and where the inputs are.
 */
#ifndef MPILUA_VECTOR_SIGNATURE_H
#define MPILUA_VECTOR_SIGNATURE_H

#include "base/dtype.h"

enum { VECTOR_MAX_ARITY = 16 };

typedef struct {
  Dtype dtype;
  int constant; /* unless 0, the argument is the value at this absolute stack index, for all
                   elements */
} VectorArgument;

typedef struct {
  Dtype output;
  int arity;
  VectorArgument arguments[VECTOR_MAX_ARITY];
} VectorSignature;

/* Sets `inputs` to the arguments' elements from `first` on, and returns for how many those hold. */
typedef size_t (*VectorReader)(void *context, size_t first, const void *inputs[]);

#endif
