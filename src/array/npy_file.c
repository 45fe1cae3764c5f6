/* Loading and saving .npy files. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "array/internal.h"
#include "array/npy.h"
#include "array/replacement.h"
#include "array/strided.h"
#include "base/cast.h"
#include "base/partition.h"

enum { LARGEST_READ = 1 << 30 };

typedef struct {
  bool is_open;
  int file;
  const char *path;
  NpyHeader header;
} Reader;

static int close_reader(lua_State *L) {
  Reader *reader = lua_touserdata(L, 1);
  if (reader->is_open) close(reader->file);
  reader->is_open = false;
  return 0;
}

static void refuse(lua_State *L, const Reader *reader, const char *cause) {
  luaL_error(L, "cannot load %s: %s", reader->path, cause);
}

static void read_at(lua_State *L, const Reader *reader, char *out, size_t size, uint64_t offset) {
  for (size_t done = 0; done < size;) {
    size_t wanted = size - done < LARGEST_READ ? size - done : LARGEST_READ;
    ssize_t got = pread(reader->file, out + done, wanted, (off_t)(offset + done));
    if (got == 0) refuse(L, reader, "the file was cut short while it was being read");
    if (got < 0 && errno != EINTR) refuse(L, reader, strerror(errno));
    if (got > 0) done += (size_t)got;
  }
}

/* Pushes a value that closes the file when the running function ends. */
static const Reader *open_reader(lua_State *L, const char *path) {
  Reader *reader = file_new_resource(L, sizeof *reader, "mpilua.NpyReader", close_reader);
  lua_toclose(L, -1);
  reader->path = path;
  reader->file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* or a pipe would block */
  reader->is_open = reader->file >= 0;
  struct stat status = {0};
  if (!reader->is_open || fstat(reader->file, &status) != 0) refuse(L, reader, strerror(errno));
  if (!S_ISREG(status.st_mode))
    refuse(L, reader, S_ISDIR(status.st_mode) ? strerror(EISDIR) : "not a regular file");
  char start[NPY_HEADER_SIZE];
  size_t size = status.st_size < NPY_HEADER_SIZE ? (size_t)status.st_size : NPY_HEADER_SIZE;
  read_at(L, reader, start, size, 0);
  if (!npy_parse(start, size, (uint64_t)status.st_size, &reader->header))
    refuse(L, reader, reader->header.cause);
  return reader;
}

/* A box lies in the file in runs, which take in the axes from the last one on that it does not
 * span. `whole`, `box` and `low` are in the file's order of axes. */
static void read_box(lua_State *L, const Reader *reader, const Layout *whole, const Array *box,
                     const size_t low[]) {
  const size_t *shape = box->layout.shape;
  Strided file = strided_of(whole, NULL);
  int cut = whole->axes - 1;
  while (cut > 0 && shape[cut] == whole->shape[cut]) cut--;
  size_t run_bytes = shape[cut] * file.strides[cut];
  for (size_t run = 0; run * run_bytes < box->bytes; run++) {
    uint64_t offset = reader->header.offset + low[cut] * file.strides[cut];
    size_t rest = run;
    for (int axis = cut - 1; axis >= 0; rest /= shape[axis--])
      offset += (low[axis] + rest % shape[axis]) * file.strides[axis];
    read_at(L, reader, (char *)box->data + run * run_bytes, run_bytes, offset);
  }
}

/* `low` counts from 0. */
static void push_box(lua_State *L, const Reader *reader, const Layout *box, const size_t low[]) {
  const NpyHeader *header = &reader->header;
  Layout whole = *box;
  Layout stored = *box;
  size_t stored_low[LAYOUT_MAX_AXES] = {0};
  for (int axis = 0; axis < box->axes; axis++) {
    int place = header->fortran_order ? box->axes - 1 - axis : axis;
    whole.shape[place] = header->layout.shape[axis];
    stored.shape[place] = box->shape[axis];
    stored_low[place] = low[axis];
  }
  Array *array = array_new(L, &stored);
  read_box(L, reader, &whole, array, stored_low);
  if (header->swapped) cast_swap_bytes(stored.dtype, array->data, array->bytes);
  if (stored.dtype == DTYPE_BOOL) element_normalize_bools(array->data, array->count);
  if (header->fortran_order && stored.axes > 1) array_transposed(L, array, NULL);
}

/* mpi.load_npy(path) -> array */
static int npy_file_load(lua_State *L) {
  const Reader *reader = open_reader(L, file_check_path(L, 1));
  push_box(L, reader, &reader->header.layout, (size_t[LAYOUT_MAX_AXES]){0});
  return 1;
}

static uint64_t integer_in(lua_State *L, int list, int axis, lua_Integer otherwise) {
  lua_Integer value = lua_geti(L, list, axis + 1) == LUA_TNIL ? otherwise : lua_tointeger(L, -1);
  lua_pop(L, 1);
  return (uint64_t)value;
}

/* load_npy_part(path, dims, coords) -> tile, its first indices, the file's shape, its layout as
 * text */
static int npy_file_load_part(lua_State *L) {
  const Reader *reader = open_reader(L, file_check_path(L, 1));
  const Layout *whole = &reader->header.layout;
  if (luaL_len(L, 2) > whole->axes)
    refuse(
        L, reader,
        lua_pushfstring(L, "its array %s has fewer axes than the grid", array_describe(L, whole)));
  Layout box = *whole;
  Layout first = *whole;
  size_t low[LAYOUT_MAX_AXES] = {0};
  for (int axis = 0; axis < box.axes; axis++) {
    uint64_t parts = integer_in(L, 2, axis, 1);
    uint64_t part = integer_in(L, 3, axis, 0);
    if (part >= parts) return luaL_argerror(L, 3, "no such part");
    low[axis] = partition_start(whole->shape[axis], parts, part);
    box.shape[axis] = partition_start(whole->shape[axis], parts, part + 1) - low[axis];
    first.shape[axis] = low[axis] + 1;
  }
  push_box(L, reader, &box, low);
  array_push_shape(L, &first);
  array_push_shape(L, whole);
  array_describe(L, whole);
  return 4;
}

/* a:save_npy(path) */
static int npy_file_save(lua_State *L) {
  const Array *array = array_check(L, 1);
  const char *path = file_check_path(L, 2);
  char header[NPY_HEADER_SIZE];
  Span pieces[] = {{header, npy_format(&array->layout, header)}, {array->data, array->bytes}};
  Replacement replacement;
  const char *cause = replacement_begin(&replacement, path);
  if (!cause) cause = replacement_write(replacement.temporary, 0, pieces, 2);
  if (!cause) cause = replacement_commit(&replacement);
  replacement_end(&replacement);
  return cause ? luaL_error(L, "cannot write %s: %s", path, cause) : 0;
}

/* npy_header(dtype, shape) -> string */
static int npy_file_header(lua_State *L) {
  Layout layout = {.dtype = array_check_dtype(L, 1)};
  array_check_shape(L, 2, &layout);
  array_checked_bytes(L, &layout);
  char header[NPY_HEADER_SIZE];
  lua_pushlstring(L, header, npy_format(&layout, header));
  return 1;
}

const luaL_Reg npy_file_functions[] = {{"load_npy", npy_file_load}, {NULL, NULL}};
const luaL_Reg npy_file_methods[] = {{"save_npy", npy_file_save}, {NULL, NULL}};
const luaL_Reg npy_file_internals[] = {
    {"load_npy_part", npy_file_load_part}, {"npy_header", npy_file_header}, {NULL, NULL}};
