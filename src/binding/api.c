/* The functions of mpilua.h. */
#include <lauxlib.h>
#include <stdint.h>
#include <string.h>

#include "array/array.h"
#include "binding/call/call.h"
#include "binding/call/handle.h"
#include "binding/module.h"
#include "core/coll/derive.h"
#include "core/comm/runtime.h"
#include "core/support/fatal.h"
#include "core/transport/progress.h"
#include "core/transport/wait.h"

_Static_assert((int)MPILUA_BOOL == (int)DTYPE_BOOL && MPILUA_BOOL + 1 == DTYPE_COUNT,
               "mpilua_Dtype must list what Dtype does");

/* Callers are promised that one free slot is enough. */
static void make_stack_room(lua_State *L) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
}

/* Collective, so that all ranks get the same answer. */
static bool has_room_for_another(MPI_Comm comm) {
  /* Dropped communicators give their channels back only when polled, and a rank that never has to
   * wait never polls. */
  progress_drain();
  int has_room = comm_count() < MOST_COMMUNICATORS;
  MPI_Request request = MPI_REQUEST_NULL;
  fatal_check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &has_room, 1, MPI_INT, MPI_MIN, comm, &request));
  fatal_check_mpi(wait_for_request(&request, MPI_STATUS_IGNORE));
  return has_room;
}

void mpilua_pushcomm(lua_State *L, MPI_Comm comm) {
  make_stack_room(L);
  if (comm == MPI_COMM_NULL) luaL_error(L, "mpilua_pushcomm: the handle is MPI_COMM_NULL");
  luaL_requiref(L, "mpilua", luaopen_mpilua, false);
  lua_pop(L, 1);
  call_check(L, "mpilua_pushcomm");
  int is_intercommunicator = 0;
  fatal_check_mpi(MPI_Comm_test_inter(comm, &is_intercommunicator));
  if (is_intercommunicator) luaL_error(L, "mpilua_pushcomm: intercommunicators are not supported");

  handle_collect_dropped(L);
  Handle *handle = handle_new(L);
  Call call;
  call_begin(&call, L, "mpilua_pushcomm");
  if (has_room_for_another(comm)) handle->comm = comm_attach(comm);
  call_end(&call, 0);
  if (handle->comm)
    handle_set_place(L, -1, handle->comm->rank, handle->comm->size);
  else
    luaL_error(L, "mpilua_pushcomm: a rank has too many communicators in use; free some");
}

MPI_Comm mpilua_tocomm(lua_State *L, int index) {
  const Handle *handle = handle_test(L, index);
  if (!handle || !runtime_is_running()) return MPI_COMM_NULL;
  /* Attaching these two would be collective. */
  if (handle->attach) return handle->attach == runtime_world ? MPI_COMM_WORLD : MPI_COMM_SELF;
  return handle->comm ? handle->comm->user : MPI_COMM_NULL;
}

/* Arrays need no MPI, so this does not start it. */
static void open_arrays(lua_State *L) {
  make_stack_room(L);
  lua_pushcfunction(L, luaopen_mpilua_serial);
  lua_call(L, 0, 0);
}

static Layout check_layout(lua_State *L, const char *name, mpilua_Dtype dtype, int axes,
                           const size_t *shape) {
  Layout layout = {.dtype = (Dtype)dtype, .axes = axes};
  if ((unsigned)dtype >= DTYPE_COUNT)
    luaL_error(L, "%s: %d is not a dtype", name, (int)dtype);
  else if (axes < 1 || axes > LAYOUT_MAX_AXES)
    luaL_error(L, "%s: a shape has 1 to %d axes, not %d", name, LAYOUT_MAX_AXES, axes);
  else if (!shape)
    luaL_error(L, "%s: the shape is NULL", name);
  else
    memcpy(layout.shape, shape, (size_t)axes * sizeof *shape);
  return layout;
}

void *mpilua_newarray(lua_State *L, mpilua_Dtype dtype, int axes, const size_t *shape) {
  open_arrays(L);
  Layout layout = check_layout(L, "mpilua_newarray", dtype, axes, shape);
  Array *array = array_new(L, &layout);
  return memset(array->data, 0, array->bytes);
}

void mpilua_wraparray(lua_State *L, mpilua_Dtype dtype, int axes, const size_t *shape, void *data) {
  open_arrays(L);
  Layout layout = check_layout(L, "mpilua_wraparray", dtype, axes, shape);
  size_t alignment = dtype_size(dtype_part(layout.dtype));
  if ((uintptr_t)data % alignment != 0)
    luaL_error(L, "mpilua_wraparray: %s elements must be aligned to %d bytes",
               dtype_name(layout.dtype), (int)alignment);
  array_wrap(L, &layout, data);
}

mpilua_Array mpilua_checkarray(lua_State *L, int argument) {
  make_stack_room(L);
  const Array *array = array_check(L, lua_absindex(L, argument));
  const Layout *layout = &array->layout;
  return (mpilua_Array){array->data, array->count, (mpilua_Dtype)layout->dtype, layout->axes,
                        layout->shape};
}
