#include "operator/sharing.h"

#include <limits.h>
#include <string.h>

#include "array/array.h"
#include "codec/codec.h"
#include "codec/names.h"

/* One Lua table serves as the queue (under integers) and as the record of what was met. */
typedef struct {
  int index;
  lua_Integer length;
} Queue;

static bool can_change(lua_State *L, int index) {
  int type = lua_type(L, index);
  return type == LUA_TTABLE || (type == LUA_TUSERDATA && array_test(L, index));
}

static Queue push_queue(lua_State *L) {
  lua_newtable(L);
  return (Queue){.index = lua_gettop(L)};
}

static void enqueue_top(lua_State *L, Queue *queue) {
  if (!lua_istable(L, -1)) return;
  lua_pushvalue(L, -1);
  lua_rawseti(L, queue->index, ++queue->length);
}

static void count_top(lua_State *L, Queue *queue) {
  lua_pushvalue(L, -1);
  bool repeated = lua_rawget(L, queue->index) != LUA_TNIL;
  lua_copy(L, -2, -1);
  lua_pushboolean(L, repeated);
  lua_rawset(L, queue->index);
  if (!repeated) enqueue_top(L, queue);
}

void sharing_push_repeats(lua_State *L, int index) {
  index = lua_absindex(L, index);
  Queue queue = push_queue(L);
  lua_pushvalue(L, index);
  count_top(L, &queue);
  lua_pop(L, 1);
  for (lua_Integer next = 1; next <= queue.length; next++) {
    lua_rawgeti(L, queue.index, next);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
      if (can_change(L, -1)) count_top(L, &queue);
    lua_pop(L, 1);
  }
}

/* Counting first is cheaper than the rehashing that it saves. */
static void push_table_sized_as(lua_State *L, int index) {
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) count++;
  if (count > INT_MAX) count = INT_MAX;
  size_t length = lua_rawlen(L, index);
  if (length > count) length = 0;
  lua_createtable(L, (int)length, (int)(count - length));
}

void sharing_push_shallow_copy(lua_State *L, int index) {
  index = lua_absindex(L, index);
  push_table_sized_as(L, index);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    lua_rawset(L, -5);
  }
  if (lua_getmetatable(L, index)) lua_setmetatable(L, -2);
}

/* A table with hooks may keep its state elsewhere, and only they know how to copy it. */
static bool has_hooks(lua_State *L, int index) {
  if (!lua_getmetatable(L, index)) return false;
  bool hooked = names_has(L, -1, NAMES_ENCODE);
  lua_pop(L, 1);
  return hooked;
}

/* Replaces the table or array on top by its one copy. A table's values are left for later. */
static void copy_top(lua_State *L, Queue *queue) {
  lua_pushvalue(L, -1);
  if (lua_rawget(L, queue->index) == LUA_TNIL) {
    lua_pop(L, 1);
    const Array *array = array_test(L, -1);
    if (array) {
      memcpy(array_new(L, &array->layout)->data, array->data, array->bytes);
    } else if (has_hooks(L, -1)) {
      codec_copy(L, -1);
    } else {
      sharing_push_shallow_copy(L, -1);
      enqueue_top(L, queue);
    }
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    lua_rawset(L, queue->index);
  }
  lua_remove(L, -2);
}

void sharing_push_deep_copy(lua_State *L, int index) {
  lua_pushvalue(L, index);
  if (!can_change(L, -1)) return;
  Queue queue = push_queue(L);
  lua_pushvalue(L, -2);
  copy_top(L, &queue);
  lua_replace(L, -3);
  for (lua_Integer next = 1; next <= queue.length; next++) {
    lua_rawgeti(L, queue.index, next);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
      if (!can_change(L, -1)) continue;
      copy_top(L, &queue);
      lua_pushvalue(L, -2);
      lua_pushvalue(L, -2);
      lua_rawset(L, -5);
    }
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
}
