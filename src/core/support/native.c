#include "core/support/native.h"

#include "core/support/fatal.h"

MPI_Datatype native_type(Dtype dtype) {
  const MPI_Datatype types[DTYPE_COUNT] = {
      MPI_INT8_T,          MPI_INT16_T,          MPI_INT32_T,  MPI_INT64_T, MPI_UINT8_T,
      MPI_UINT16_T,        MPI_UINT32_T,         MPI_UINT64_T, MPI_FLOAT,   MPI_DOUBLE,
      MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_BOOL};
  return types[dtype];
}

/* MPICH 4.0 compares unsigned types as signed, and with NaN or signed zeros its minimum and maximum
 * differ from rank to rank. Open MPI 5.0 saturates sums of 8 and 16 bits in the elements that fill
 * a vector register, from 16 bytes on, and wraps around in the rest. */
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
static void sum(void *left, void *right, int *count, MPI_Datatype *type) {
  apply(BUILTIN_SUM, left, right, *count, *type);
}

static void minimum(void *left, void *right, int *count, MPI_Datatype *type) {
  apply(BUILTIN_MIN, left, right, *count, *type);
}

static void maximum(void *left, void *right, int *count, MPI_Datatype *type) {
  apply(BUILTIN_MAX, left, right, *count, *type);
}
/* NOLINTEND(readability-non-const-parameter) */

/* All ranks must choose alike, so this cannot depend on a trial, or on the processor. */
static MPI_User_function *replacement(Builtin builtin, Dtype dtype) {
#ifdef OPEN_MPI
  const bool sums_saturate = true;
#else
  const bool sums_saturate = false;
#endif
  bool is_unsigned = dtype >= DTYPE_UINT8 && dtype <= DTYPE_UINT64;
  switch (builtin) {
  case BUILTIN_SUM: return sums_saturate && dtype_size(dtype) < 4 ? sum : NULL;
  case BUILTIN_MIN: return is_unsigned ? minimum : NULL;
  case BUILTIN_MAX: return is_unsigned ? maximum : NULL;
  default: return NULL;
  }
}

MPI_Op native_raw_operator(Builtin builtin, Dtype dtype) {
  static MPI_Op ours[BUILTIN_COUNT];
  static bool is_made[BUILTIN_COUNT];
  MPI_User_function *function = replacement(builtin, dtype);
  if (!function) return predefined(builtin);
  if (!is_made[builtin]) fatal_check_mpi(MPI_Op_create(function, true, &ours[builtin]));
  is_made[builtin] = true;
  return ours[builtin];
}
