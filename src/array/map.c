/* A Lua function on the elements of arrays. It runs as vector steps (vector/vector.h) for as far as
 * those get, and is called for the elements that are left. */
#include "array/broadcast.h"
#include "array/options.h"
#include "vector/vector.h"

_Static_assert((int)VECTOR_MAX_ARITY <= (int)BROADCAST_MAX_OPERANDS,
               "each argument may be an array");

typedef struct {
  int function; /* its stack index */
  VectorSignature signature;
  int array_count;
  const Array *arrays[VECTOR_MAX_ARITY]; /* the arguments that are not constants */
  Layout layout;                         /* of the result */
} Mapping;

typedef struct {
  const Mapping *mapping;
  Broadcast *broadcast;
  Batch rooms[VECTOR_MAX_ARITY];
} Reader;

static size_t read_run(void *context, size_t first, const void *inputs[]) {
  Reader *reader = context;
  const VectorSignature *signature = &reader->mapping->signature;
  size_t count = broadcast_run(reader->broadcast, first);
  for (int i = 0, array = 0; i < signature->arity; i++) {
    if (signature->arguments[i].constant) continue;
    inputs[i] = broadcast_read(reader->broadcast, array, first, count, &reader->rooms[array]);
    array++;
  }
  return count;
}

/* Not inlined, so that its rooms are off the stack before the function is called, which may map. */
__attribute__((noinline)) static size_t run_steps(lua_State *L, const Mapping *mapping,
                                                  Broadcast *broadcast, const Array *out) {
  Reader reader; /* too large to clear */
  reader.mapping = mapping;
  reader.broadcast = broadcast;
  return vector_apply_to_runs(L, mapping->function, &mapping->signature, out->data, out->count,
                              read_run, &reader);
}

static void call_at(lua_State *L, const Mapping *mapping, const Broadcast *broadcast,
                    size_t position) {
  const VectorSignature *signature = &mapping->signature;
  lua_pushvalue(L, mapping->function);
  for (int i = 0, array = 0; i < signature->arity; i++) {
    VectorArgument argument = signature->arguments[i];
    if (argument.constant)
      lua_pushvalue(L, argument.constant);
    else
      array_push_element(L, argument.dtype, broadcast_element(broadcast, array++, position));
  }
  lua_call(L, signature->arity, 1);
}

static void refuse_result(lua_State *L, const Mapping *mapping, size_t position) {
  bool has_a_dtype = lua_type(L, -1) == LUA_TNUMBER || lua_isboolean(L, -1);
  luaL_error(L, "map of element %I: %s%s", (lua_Integer)position + 1,
             array_describe_misfit(L, -1, mapping->layout.dtype),
             has_a_dtype ? "; give map the dtype of its result" : "");
}

static void fill(lua_State *L, Mapping *mapping, const Array *out) {
  Dtype dtype = mapping->signature.output = mapping->layout.dtype;
  luaL_checkstack(L, VECTOR_MAX_ARITY + LUA_MINSTACK, NULL);
  Broadcast broadcast;
  /* No complex array is translated, so the elements that are read in runs have 8 bytes at most. */
  broadcast_start(&broadcast, &mapping->layout, mapping->arrays, mapping->array_count,
                  BATCH_BYTES / sizeof(double));
  for (size_t done = run_steps(L, mapping, &broadcast, out); done < out->count; done++) {
    call_at(L, mapping, &broadcast, done);
    if (!array_try_store_element(L, -1, dtype, (char *)out->data + done * dtype_size(dtype)))
      refuse_result(L, mapping, done);
    lua_pop(L, 1);
  }
}

static void add_argument(lua_State *L, Mapping *mapping, int argument) {
  const Array *array = array_test(L, argument);
  VectorArgument *added = &mapping->signature.arguments[mapping->signature.arity++];
  if (!array) {
    luaL_argexpected(L, lua_type(L, argument) == LUA_TNUMBER || lua_isboolean(L, argument),
                     argument, "array or number");
    added->constant = argument;
    return;
  }
  added->dtype = array->layout.dtype;
  if (mapping->array_count == 0) mapping->layout = array->layout;
  if (!broadcast_widen(&mapping->layout, &array->layout))
    luaL_argerror(L, argument,
                  lua_pushfstring(L, "cannot broadcast %s with %s",
                                  array_describe(L, &array->layout),
                                  array_describe(L, &mapping->layout)));
  mapping->arrays[mapping->array_count++] = array;
}

static void check_function(lua_State *L, int argument) {
  if (lua_isfunction(L, argument)) return;
  luaL_argexpected(L, luaL_getmetafield(L, argument, "__call"), argument, "function");
  lua_pop(L, 1);
}

/* a:map(f [, dtype]) -> array */
static int map_method(lua_State *L) {
  array_check(L, 1);
  Mapping mapping = {.function = 2};
  add_argument(L, &mapping, 1);
  if (array_test(L, 3))
    return luaL_argerror(L, 3, "dtype expected; for several arrays, write mpi.map(f, a, b)");
  if (!lua_isnoneornil(L, 3)) mapping.layout.dtype = array_check_dtype(L, 3);
  check_function(L, 2);
  options_warn_dropped(L, 4, "map", "mpi.map(f, a, b, {out = c}) takes more");
  fill(L, &mapping, array_new(L, &mapping.layout));
  return 1;
}

/* mpi.map(f, a, b, ... [, {dtype, out}]) -> array */
static int map_function(lua_State *L) {
  check_function(L, 1);
  int last = lua_gettop(L);
  if (last > 1 && (lua_isnil(L, last) || (lua_istable(L, last) && lua_rawlen(L, last) == 0)))
    last--;
  else
    lua_pushnil(L);
  if (last - 1 > VECTOR_MAX_ARITY)
    return luaL_error(L, "map takes at most %d arrays and numbers", VECTOR_MAX_ARITY);
  Mapping mapping = {.function = 1};
  for (int argument = 2; argument <= last; argument++) add_argument(L, &mapping, argument);
  if (mapping.array_count == 0) return luaL_error(L, "map needs at least one array");
  int dtype = options_read(L, last + 1, (const char *const[]){"dtype", "out", NULL});
  const Array *given = array_test(L, dtype + 1);
  if (given) mapping.layout.dtype = given->layout.dtype;
  if (!lua_isnil(L, dtype)) mapping.layout.dtype = array_dtype_at(L, dtype, last + 1);
  const Array *out = array_push_out(L, dtype + 1, &mapping.layout);
  int result = lua_gettop(L);
  luaL_checkstack(L, VECTOR_MAX_ARITY + LUA_MINSTACK, NULL);
  for (int i = 0; i < mapping.array_count; i++)
    mapping.arrays[i] = bulk_apart_or_aligned(L, mapping.arrays[i], out);
  fill(L, &mapping, out);
  lua_settop(L, result);
  return 1;
}

const luaL_Reg map_functions[] = {{"map", map_function}, {NULL, NULL}};
const luaL_Reg map_methods[] = {{"map", map_method}, {NULL, NULL}};
