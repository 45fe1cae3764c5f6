/* Chooses how each object travels: as a reference, by name, through a hook or by value. */
#include <lauxlib.h>

#include "array/array.h"
#include "codec/encoder.h"
#include "codec/modules.h"
#include "codec/names.h"

bool encoder_refer(Encoder *encoder, uintptr_t address, int index) {
  size_t offset = encoder->head->size;
  WrittenWhen when = written_note(&encoder->written, address, &offset);
  if (when == WRITTEN_NO_MEMORY) encoder_fail_for_memory(encoder);
  if (when == WRITTEN_NOW) {
    encoder_anchor(encoder, index);
    return false;
  }
  if (encoder->head->data[offset] == TAG_NIL)
    encoder_fail(encoder, "cannot serialize a cycle through an encode hook", NULL);
  encoder_put_reference(encoder, offset);
  return true;
}

static void put_bytes(Encoder *encoder, const void *data, size_t size) {
  if (!buffer_append(encoder->head, data, size)) encoder_fail_for_memory(encoder);
}

static void put_text(Encoder *encoder, int index) {
  size_t length = 0;
  const char *text = lua_tolstring(encoder->L, index, &length);
  encoder_put_count(encoder, length);
  put_bytes(encoder, text, length);
}

/* A bare value keeps its own memory alive; one inside a table may be taken out of it. */
static void put_piece(Encoder *encoder, int index, const void *data, size_t size) {
  if (encoder->depth > 0) encoder_keep(encoder, index);
  if (!payload_add_piece(encoder->payload, data, size)) encoder_fail_for_memory(encoder);
}

void encoder_put_long_string(Encoder *encoder, int index) {
  size_t length = 0;
  const char *text = lua_tolstring(encoder->L, index, &length);
  if (encoder_refer(encoder, (uintptr_t)text, index)) return;
  if (length > encoder->piece_threshold) {
    encoder_put_byte(encoder, TAG_STRING_PIECE);
    put_piece(encoder, index, text, length);
  } else {
    encoder_put_byte(encoder, TAG_STRING);
    put_text(encoder, index);
  }
}

static void put_array(Encoder *encoder, const Array *array) {
  bool is_piece = array->bytes > encoder->piece_threshold;
  const Layout *layout = &array->layout;
  encoder_put_byte(encoder, is_piece ? TAG_ARRAY_PIECE : TAG_ARRAY);
  encoder_put_byte(encoder, layout->dtype);
  encoder_put_byte(encoder, (unsigned)layout->axes);
  for (int axis = 0; axis < layout->axes; axis++) encoder_put_count(encoder, layout->shape[axis]);
  if (is_piece) {
    put_piece(encoder, -1, array->data, array->bytes);
    return;
  }
  size_t start = encoder->head->size;
  put_bytes(encoder, array->data, array->bytes);
  if (!encoder->stored) return;
  unsigned char *elements = encoder->head->data + start;
  format_order_elements(elements, array->bytes, layout->dtype);
  /* A raw receive can leave any byte in a bool array. */
  if (layout->dtype == DTYPE_BOOL) element_normalize_bools(elements, array->count);
}

/* Writes a tag and the strings on top of the stack, and pops them. */
static void put_name(Encoder *encoder, Tag tag, int parts) {
  encoder->payload->fragile = true;
  encoder_put_byte(encoder, tag);
  for (int index = -parts; index < 0; index++) put_text(encoder, index);
  lua_pop(encoder->L, parts);
}

static int append_code(lua_State *L, const void *data, size_t size, void *head) {
  (void)L;
  return !buffer_append(head, data, size);
}

/* The code keeps its debug information, so that errors on the receiver name a file and a line. */
static void open_function(Encoder *encoder) {
  enum { LENGTH_BYTES = 8 };
  Buffer *head = encoder->head;
  encoder_open(encoder, WRITING_UPVALUES);
  encoder->payload->fragile = true;
  encoder_put_byte(encoder, TAG_FUNCTION);
  encoder_commit(encoder, encoder_room(encoder, LENGTH_BYTES) + LENGTH_BYTES);
  size_t start = head->size;
  if (lua_dump(encoder->L, append_code, head, 0) != 0) encoder_fail_for_memory(encoder);
  format_write_fixed(head->data + start - LENGTH_BYTES, head->size - start, LENGTH_BYTES);
}

/* Replaces the value on top by one entry of its registration, or pops it and returns false. */
static bool look_up(lua_State *L, int entry) {
  if (lua_rawget(L, ENCODER_REGISTRATIONS) == LUA_TTABLE) {
    bool found = lua_rawgeti(L, -1, entry) != LUA_TNIL;
    lua_replace(L, -2);
    if (found) return true;
  }
  lua_pop(L, 1);
  return false;
}

static bool put_registered(Encoder *encoder) {
  lua_pushvalue(encoder->L, -1);
  if (!look_up(encoder->L, NAMES_NAME)) return false;
  put_name(encoder, TAG_REGISTERED, 1);
  lua_pop(encoder->L, 1);
  return true;
}

static bool open_hooked(Encoder *encoder) {
  lua_State *L = encoder->L;
  if (!lua_getmetatable(L, -1) || !look_up(L, NAMES_ENCODE)) return false;
  encoder_require_anchors(encoder);
  int hook = lua_gettop(L), object = hook - 1, name = hook + 1;
  lua_getmetatable(L, object);
  look_up(L, NAMES_NAME);
  lua_pushvalue(L, hook);
  lua_pushvalue(L, object);
  if (lua_pcall(L, 1, 1, 0) != LUA_OK) {
    const char *why = luaL_tolstring(L, -1, NULL);
    encoder_fail(encoder,
                 lua_pushfstring(L, "the encode hook of '%s' failed", lua_tostring(L, name)), why);
  }
  lua_replace(L, hook);
  encoder_open(encoder, WRITING_STAND_IN)->slot = object;
  put_name(encoder, TAG_NIL, 1); /* the tag holds the place of TAG_HOOKED */
  return true;
}

/* What is neither a table nor a Lua function. */
static void put_opaque(Encoder *encoder, int type) {
  lua_State *L = encoder->L;
  const Array *array = array_test(L, -1);
  if (array)
    put_array(encoder, array);
  else if (type != LUA_TTHREAD && modules_find_field(L))
    put_name(encoder, TAG_FIELD, 2);
  else if (type != LUA_TTHREAD && modules_find(L))
    put_name(encoder, TAG_MODULE, 1);
  else
    encoder_fail_for_type(encoder);
  lua_pop(L, 1);
}

static bool is_globals(lua_State *L) {
  lua_pushglobaltable(L);
  bool equal = lua_rawequal(L, -1, -2);
  lua_pop(L, 1);
  return equal;
}

static bool put_globals(Encoder *encoder) {
  if (!is_globals(encoder->L)) return false;
  put_name(encoder, TAG_GLOBALS, 0);
  lua_pop(encoder->L, 1);
  return true;
}

void encoder_put_object(Encoder *encoder, int type) {
  lua_State *L = encoder->L;
  /* An environment with {__index = _G} means the receiver's globals, and no copy of the sender's.
   */
  if (encoder_is_inside_metatable(encoder) && put_globals(encoder)) return;
  /* A light userdata may hold any address, and that of an empty userdata lies just past it. */
  const void *pointer = lua_topointer(L, -1);
  uintptr_t address = (uintptr_t)pointer - (type == LUA_TUSERDATA);
  if (type != LUA_TLIGHTUSERDATA && encoder_refer(encoder, address, -1)) {
    lua_pop(L, 1);
    return;
  }
  if (encoder->has_names && names_may_have(pointer) && put_registered(encoder)) return;
  if (encoder->has_names && open_hooked(encoder)) return;
  if (type == LUA_TTABLE)
    (encoder->is_direct ? encoder_open_directly : encoder_open_table)(encoder);
  else if (type == LUA_TFUNCTION && !lua_iscfunction(L, -1))
    open_function(encoder);
  else
    put_opaque(encoder, type);
}

/* One pass over package.loaded serves a whole message, however many closures it holds. */
static void note_modules(Encoder *encoder) {
  lua_State *L = encoder->L;
  if (!seen_reserve(&encoder->modules, 1)) encoder_fail_for_memory(encoder);
  if (!modules_push_loaded(L)) return;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    uintptr_t address = (uintptr_t)lua_topointer(L, -1);
    if (!seen_reserve(&encoder->modules, 1)) encoder_fail_for_memory(encoder);
    SeenEntry *entry = seen_find(&encoder->modules, address);
    if (address && !entry->address) seen_fill(&encoder->modules, entry, address, 0);
  }
  lua_pop(L, 1);
}

static bool is_registered(Encoder *encoder) {
  if (!encoder->has_names) return false;
  lua_pushvalue(encoder->L, -1);
  bool found = lua_rawget(encoder->L, ENCODER_REGISTRATIONS) != LUA_TNIL;
  lua_pop(encoder->L, 1);
  return found;
}

/* The same module may also travel by value in this message, so its name is remembered apart. An
 * offset of 0 is free to mean "not written yet": an upvalue or a metatable never comes first. */
static bool put_module(Encoder *encoder) {
  lua_State *L = encoder->L;
  if (!encoder->modules.entries) note_modules(encoder);
  SeenEntry *entry = seen_find(&encoder->modules, (uintptr_t)lua_topointer(L, -1));
  if (!entry->address || is_registered(encoder)) return false;
  if (entry->offset) {
    encoder_put_reference(encoder, entry->offset);
  } else {
    if (!modules_find(L)) return false;
    entry->offset = encoder->head->size;
    encoder_anchor(encoder, -2);
    put_name(encoder, TAG_MODULE, 1);
  }
  lua_pop(L, 1);
  return true;
}

void encoder_put_context(Encoder *encoder, int type) {
  if (type == LUA_TTABLE && (put_globals(encoder) || put_module(encoder))) return;
  encoder_put_object(encoder, type);
}
