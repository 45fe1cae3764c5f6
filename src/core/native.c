#include "core/native.h"

MPI_Datatype native_type(Dtype dtype) {
  const MPI_Datatype types[DTYPE_COUNT] = {
      MPI_INT8_T,          MPI_INT16_T,          MPI_INT32_T,  MPI_INT64_T, MPI_UINT8_T,
      MPI_UINT16_T,        MPI_UINT32_T,         MPI_UINT64_T, MPI_FLOAT,   MPI_DOUBLE,
      MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_BOOL};
  return types[dtype];
}

/* MPICH 4.0 compares unsigned types as signed, and with NaN or signed zeros its minimum and maximum
 * differ from rank to rank. Open MPI's vectorized sums of 8 and 16 bits saturate. */
static bool mpi_gets_it_right(Builtin builtin, Dtype dtype) {
  switch (builtin) {
  case BUILTIN_SUM:
  case BUILTIN_PROD: return dtype != DTYPE_BOOL && dtype_size(dtype) >= 4;
  case BUILTIN_MIN:
  case BUILTIN_MAX: return dtype <= DTYPE_INT64;
  case BUILTIN_LAND:
  case BUILTIN_LOR:
  case BUILTIN_LXOR: return dtype == DTYPE_BOOL;
  case BUILTIN_BAND:
  case BUILTIN_BOR:
  case BUILTIN_BXOR: return dtype <= DTYPE_UINT64;
  default: return false;
  }
}

static MPI_Op predefined(Builtin builtin) {
  const MPI_Op operators[] = {MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_LAND,
                              MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR};
  return operators[builtin];
}

MPI_Op native_operator(Builtin builtin, Dtype dtype) {
  return mpi_gets_it_right(builtin, dtype) ? predefined(builtin) : MPI_OP_NULL;
}

static void apply(Builtin builtin, const void *left, void *right, int count, MPI_Datatype type) {
  Dtype dtype = DTYPE_INT8;
  while (native_type(dtype) != type) dtype++;
  kernel_for(builtin, dtype)(right, left, right, (size_t)count);
}

/* NOLINTBEGIN(readability-non-const-parameter): the signature is MPI's. */
static void minimum(void *left, void *right, int *count, MPI_Datatype *type) {
  apply(BUILTIN_MIN, left, right, *count, *type);
}

static void maximum(void *left, void *right, int *count, MPI_Datatype *type) {
  apply(BUILTIN_MAX, left, right, *count, *type);
}
/* NOLINTEND(readability-non-const-parameter) */

MPI_Op native_raw_operator(Builtin builtin, Dtype dtype) {
  static MPI_Op ours[2];
  static bool are_made;
  bool orders = builtin == BUILTIN_MIN || builtin == BUILTIN_MAX;
  if (!orders || dtype < DTYPE_UINT8 || dtype > DTYPE_UINT64) return predefined(builtin);
  if (!are_made) {
    MPI_Op_create(minimum, true, &ours[0]);
    MPI_Op_create(maximum, true, &ours[1]);
    are_made = true;
  }
  return ours[builtin == BUILTIN_MAX];
}
