#include "codec/codec.h"

#include <lauxlib.h>

#include "array/options.h"
#include "base/checksum.h"
#include "codec/copier.h"
#include "codec/decoder.h"
#include "codec/encoder.h"
#include "codec/internals.h"
#include "codec/modules.h"
#include "codec/names.h"
#include "codec/scalar.h"
#include "codec/stored.h"

/* Below this, copying an array twice costs less than keeping it alive as a piece. */
enum { COPY_PIECE_THRESHOLD = 8192 };

void codec_encode(lua_State *L, int index, Payload *payload, size_t piece_threshold) {
  encoder_run(L, index, payload, piece_threshold, false);
}

void codec_decode(lua_State *L, Payload *payload) {
  const Buffer *head = &payload->head;
  if (head->size == 0) decoder_fail(L, "the message holds no value");
  decoder_run(L, &(Source){.start = head->data,
                           .cursor = head->data,
                           .end = head->data + head->size,
                           .payload = payload,
                           .trusted = true});
}

/* Pushes the result or the error of job(value, payload), and frees the payload. */
static int try_with_payload(lua_State *L, lua_CFunction job, int index) {
  Payload payload = {0};
  index = lua_absindex(L, index);
  luaL_checkstack(L, 3, NULL);
  lua_pushcfunction(L, job);
  lua_pushvalue(L, index);
  lua_pushlightuserdata(L, &payload);
  int status = lua_pcall(L, 2, 1, 0);
  payload_free(&payload);
  return status;
}

static int copy_job(lua_State *L) {
  Payload *payload = lua_touserdata(L, 2);
  codec_encode(L, 1, payload, COPY_PIECE_THRESHOLD);
  codec_decode(L, payload);
  return 1;
}

static int encode_job(lua_State *L) {
  stored_encode(L, 1, lua_touserdata(L, 2));
  return 1;
}

void codec_copy(lua_State *L, int index) {
  int type = lua_type(L, index);
  if (scalar_is(type) || type == LUA_TSTRING)
    lua_pushvalue(L, index);
  else if (!copier_push(L, index) && try_with_payload(L, copy_job, index) != LUA_OK)
    lua_error(L);
}

bool codec_peek_array(const Payload *payload, Layout *layout, const void **elements) {
  const Buffer *head = &payload->head;
  if (head->size == 0 || (*head->data != TAG_ARRAY && *head->data != TAG_ARRAY_PIECE)) return false;
  size_t bytes = 0;
  const unsigned char *end = head->data + head->size;
  const unsigned char *rest = decoder_read_layout(head->data + 1, end, layout, &bytes);
  if (!rest) return false;
  if (*head->data == TAG_ARRAY) {
    *elements = rest;
    return bytes == (size_t)(end - rest);
  }
  if (payload_piece_count(payload) != 1) return false;
  *elements = payload_pieces(payload)->data;
  return bytes == payload_pieces(payload)->size;
}

/* Returns the result of a protected call, or raises its error. That gives only a cause, to which a
 * script that calls directly has its file and line added. */
static int finish_for_caller(lua_State *L, int status) {
  if (status == LUA_OK) return 1;
  if (status == LUA_ERRRUN && lua_type(L, -1) == LUA_TSTRING && options_is_called_by_user(L)) {
    luaL_where(L, 1);
    lua_insert(L, -2);
    lua_concat(L, 2);
  }
  return lua_error(L);
}

/* Runs `job` on the first two values. */
static int run_for_caller(lua_State *L, lua_CFunction job) {
  lua_settop(L, 2);
  lua_pushcfunction(L, job);
  lua_insert(L, 1);
  return finish_for_caller(L, lua_pcall(L, 2, 1, 0));
}

static int copy_first(lua_State *L) {
  codec_copy(L, 1);
  return 1;
}

/* (string, is_trusted) */
static int decode_first(lua_State *L) {
  size_t size = 0;
  const char *data = lua_tolstring(L, 1, &size);
  stored_decode(L, data, size, lua_toboolean(L, 2));
  return 1;
}

/* mpi.copy(value) -> value */
static int lua_copy_value(lua_State *L) {
  luaL_checkany(L, 1);
  return run_for_caller(L, copy_first);
}

/* mpi.encode(value) -> string */
static int lua_encode(lua_State *L) {
  luaL_checkany(L, 1);
  return finish_for_caller(L, try_with_payload(L, encode_job, 1));
}

static bool check_trust(lua_State *L, int argument) {
  static const char *const known[] = {"functions", NULL};
  if (lua_isnoneornil(L, argument)) return false;
  options_check(L, argument, known);
  int type = lua_getfield(L, argument, "functions");
  luaL_argcheck(L, type == LUA_TNIL || type == LUA_TBOOLEAN, argument,
                "'functions' must be a boolean");
  return lua_toboolean(L, -1);
}

/* mpi.decode(string [, options]) -> value */
static int lua_decode(lua_State *L) {
  luaL_checktype(L, 1, LUA_TSTRING);
  bool is_trusted = check_trust(L, 2);
  lua_settop(L, 1);
  lua_pushboolean(L, is_trusted);
  return run_for_caller(L, decode_first);
}

/* checksum(string [, running]) -> integer */
static int lua_checksum(lua_State *L) {
  size_t size = 0;
  const char *data = luaL_checklstring(L, 1, &size);
  lua_Integer running = luaL_optinteger(L, 2, 0);
  luaL_argcheck(L, running >= 0 && running <= UINT32_MAX, 2, "not a checksum");
  lua_pushinteger(L, checksum_update((uint32_t)running, data, size));
  return 1;
}

/* name_of(value) -> "registered", name; or "field", module, field; or "module", name; or nothing
 * for a value that does not travel by name from inside a table */
static int lua_name_of(lua_State *L) {
  lua_settop(L, 1);
  names_push_registrations(L);
  lua_pushvalue(L, 1);
  if (lua_istable(L, 2) && lua_rawget(L, 2) == LUA_TTABLE) {
    lua_pushliteral(L, "registered");
    lua_rawgeti(L, -2, NAMES_NAME);
    return 2;
  }
  lua_settop(L, 1);
  if (!lua_isuserdata(L, 1) && !lua_iscfunction(L, 1)) return 0;
  bool is_field = modules_find_field(L);
  if (!is_field && !modules_find(L)) return 0;
  lua_pushstring(L, is_field ? "field" : "module");
  lua_replace(L, 1);
  return lua_gettop(L);
}

void codec_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"register", names_register},
                                       {"copy", lua_copy_value},
                                       {"encode", lua_encode},
                                       {"decode", lua_decode},
                                       {NULL, NULL}};
  static const luaL_Reg internal_functions[] = {{"checksum", lua_checksum},
                                                {"name_of", lua_name_of},
                                                {"with_names", names_call_with},
                                                {"use_internals", internals_lua_use},
                                                {NULL, NULL}};
  internals_open(L);
  luaL_setfuncs(L, functions, 0);
  luaL_getsubtable(L, -1, "internal");
  luaL_setfuncs(L, internal_functions, 0);
  lua_pop(L, 1);
}
