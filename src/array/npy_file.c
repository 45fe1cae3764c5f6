/* Loading and saving .npy files. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "array/internal.h"
#include "array/npy.h"
#include "array/replacement.h"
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

/* The file is a series of runs along its first axis: a single one in row-major order, and in
 * Fortran order one for each element of a row. Of each run, this reads the part that belongs to the
 * rows. */
static void read_runs(lua_State *L, const Reader *reader, Array *array, size_t first, size_t rows) {
  size_t all_rows = reader->header.layout.shape[0];
  size_t runs = reader->header.fortran_order && rows < all_rows ? array->count / rows : 1;
  size_t run_bytes = array->bytes / runs;
  for (size_t run = 0; run < runs; run++)
    read_at(L, reader, (char *)array->data + run * run_bytes, run_bytes,
            reader->header.offset + (run * all_rows + first) * (run_bytes / rows));
}

/* `first` counts from 0. */
static void push_rows(lua_State *L, const Reader *reader, size_t first, size_t rows) {
  const NpyHeader *header = &reader->header;
  Layout stored = header->layout;
  for (int axis = 0; axis < stored.axes; axis++)
    stored.shape[header->fortran_order ? stored.axes - 1 - axis : axis] =
        axis ? header->layout.shape[axis] : rows;
  Array *array = array_new(L, &stored);
  if (array->count) read_runs(L, reader, array, first, rows);
  if (header->swapped) cast_swap_bytes(stored.dtype, array->data, array->bytes);
  if (stored.dtype == DTYPE_BOOL) element_normalize_bools(array->data, array->count);
  if (header->fortran_order && stored.axes > 1) array_transposed(L, array, NULL);
}

/* mpi.load_npy(path) -> array */
static int npy_file_load(lua_State *L) {
  const Reader *reader = open_reader(L, file_check_path(L, 1));
  push_rows(L, reader, 0, reader->header.layout.shape[0]);
  return 1;
}

/* load_npy_part(path, parts, part) -> rows, first, total, the file's layout as text */
static int npy_file_load_part(lua_State *L) {
  lua_Integer parts = luaL_checkinteger(L, 2);
  lua_Integer part = luaL_checkinteger(L, 3);
  luaL_argcheck(L, part >= 0 && part < parts, 3, "no such part");
  const Reader *reader = open_reader(L, file_check_path(L, 1));
  size_t total = reader->header.layout.shape[0];
  size_t first = partition_start(total, (uint64_t)parts, (uint64_t)part);
  push_rows(L, reader, first, partition_start(total, (uint64_t)parts, (uint64_t)part + 1) - first);
  lua_pushinteger(L, (lua_Integer)first + 1);
  lua_pushinteger(L, (lua_Integer)total);
  array_describe(L, &reader->header.layout);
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
