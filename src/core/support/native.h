/* MPI's own names for our dtypes and built-in operators. */
#ifndef MPILUA_CORE_SUPPORT_NATIVE_H
#define MPILUA_CORE_SUPPORT_NATIVE_H

#include <mpi.h>

#include "base/kernel.h"

MPI_Datatype native_type(Dtype dtype);
/* MPI_OP_NULL unless MPI has the operator for that dtype and computes what our kernel does. */
MPI_Op native_operator(Builtin builtin, Dtype dtype);

/* For the raw layer, which must match a C program's calls: MPI's own operator, except where it is
 * wrong for ordinary values. There must be a kernel for the pair. */
MPI_Op native_raw_operator(Builtin builtin, Dtype dtype);

#endif
