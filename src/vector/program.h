/* Runs a translation over elements, a block at a time, so that what one step writes is still in the
 * first-level cache when the next reads it. In lanes, floats are float64, and integers and bools
 * are int64; a bool comes in as 0 or 1, and goes out as 0 or anything else. */
#ifndef MPILUA_VECTOR_PROGRAM_H
#define MPILUA_VECTOR_PROGRAM_H

#include "vector/translate.h"

/* As vector_apply_to_runs. */
size_t program_run(const Translation *translation, const VectorSignature *signature, void *out,
                   size_t count, VectorReader read, void *context);

#endif
