/* The C API of mpilua, for programs that embed it and for C kernels. Use it from one thread.
 *
 * No function needs the module to be open. Like Lua's own, they raise Lua errors, and those that
 * push a value need one free stack slot. */
#ifndef MPILUA_H
#define MPILUA_H

#include <mpi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <lua.h>

#define MPILUA_API __attribute__((visibility("default")))

/* Opens the module. It starts MPI if nobody has, and then ends it when the process exits. */
MPILUA_API int luaopen_mpilua(lua_State *L);

/* Collective over `comm`: pushes a communicator of the same ranks. The handle stays the caller's,
 * with its error handler, and must be valid whenever Lua uses the field `raw`. Raises for
 * MPI_COMM_NULL, for an intercommunicator, and after MPI_Finalize. */
MPILUA_API void mpilua_pushcomm(lua_State *L, MPI_Comm comm);

/* The handle that the field `raw` of the communicator at `index` works on. It is lent: do not free
 * it. MPI_COMM_NULL for any other value, for a freed communicator and after MPI_Finalize. Local,
 * and never raises. */
MPILUA_API MPI_Comm mpilua_tocomm(lua_State *L, int index);

typedef enum mpilua_Dtype {
  MPILUA_INT8,
  MPILUA_INT16,
  MPILUA_INT32,
  MPILUA_INT64,
  MPILUA_UINT8,
  MPILUA_UINT16,
  MPILUA_UINT32,
  MPILUA_UINT64,
  MPILUA_FLOAT32,
  MPILUA_FLOAT64,
  MPILUA_COMPLEX64,  /* two floats, the real part first */
  MPILUA_COMPLEX128, /* two doubles */
  MPILUA_BOOL        /* one byte, 0 or 1 */
} mpilua_Dtype;

/* An array as C sees it. The pointers are good for as long as the array lives. */
typedef struct mpilua_Array {
  void *data;  /* contiguous and row-major; never NULL */
  size_t size; /* in elements */
  mpilua_Dtype dtype;
  int axes;
  const size_t *shape; /* the length of each axis */
} mpilua_Array;

/* Pushes an array of zeros, and returns its elements. */
MPILUA_API void *mpilua_newarray(lua_State *L, mpilua_Dtype dtype, int axes, const size_t *shape);

/* Pushes an array over the caller's memory, which is neither copied nor freed, and must be valid
 * for as long as Lua can reach the array or a view of it. */
MPILUA_API void mpilua_wraparray(lua_State *L, mpilua_Dtype dtype, int axes, const size_t *shape,
                                 void *data);

/* Raises "bad argument" unless that argument is an array. */
MPILUA_API mpilua_Array mpilua_checkarray(lua_State *L, int argument);

#ifdef __cplusplus
}
#endif

#endif
