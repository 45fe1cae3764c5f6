#include "vector/environment.h"

#include <lauxlib.h>

enum { LONGEST_INHERITANCE = 16 };

Environment environment_start(lua_State *L, int function, Graph *graph, const Chunk *chunk) {
  luaL_checkstack(L, ENVIRONMENT_MAX_OBJECTS + LUA_MINSTACK, NULL);
  return (Environment){.L = L,
                       .function = lua_absindex(L, function),
                       .base = lua_gettop(L),
                       .graph = graph,
                       .chunk = chunk};
}

static int stack_index(const Environment *environment, NodeId object) {
  return environment->base + 1 + object;
}

/* Equal objects get one number, so that they compare as their numbers do. */
static Value take_object(Environment *environment, const char *name) {
  lua_State *L = environment->L;
  NodeId number = 0;
  while (!lua_rawequal(L, -1, stack_index(environment, number))) number++;
  if (number < environment->object_count) {
    lua_pop(L, 1);
  } else if (number < ENVIRONMENT_MAX_OBJECTS) {
    environment->objects[environment->object_count++] = (Object){name, library_find(L, -1)};
  } else {
    lua_pop(L, 1);
    environment->overflowed = true;
    number = 0;
  }
  return value_of(VALUE_OBJECT, number);
}

static Value boolean(bool truth) {
  return value_of(VALUE_BOOLEAN, truth ? NODE_ONES : NODE_ZERO);
}

Value environment_take(Environment *environment, const char *name) {
  lua_State *L = environment->L;
  Value value = value_of(VALUE_NIL, NODE_ZERO);
  switch (lua_type(L, -1)) {
  case LUA_TNIL: break;
  case LUA_TBOOLEAN: value = boolean(lua_toboolean(L, -1)); break;
  case LUA_TNUMBER:
    value = lua_isinteger(L, -1)
                ? value_of(VALUE_INTEGER, graph_integer(environment->graph, lua_tointeger(L, -1)))
                : value_of(VALUE_FLOAT, graph_float(environment->graph, lua_tonumber(L, -1)));
    break;
  default: return take_object(environment, name);
  }
  lua_pop(L, 1);
  return value;
}

Value environment_read(Environment *environment, Source source) {
  lua_State *L = environment->L;
  const char *name = NULL;
  switch (source.kind) {
  case SOURCE_BOOLEAN: return boolean(source.number);
  case SOURCE_INTEGER: lua_pushinteger(L, source.number); break;
  case SOURCE_FLOAT: lua_pushnumber(L, source.number); break;
  case SOURCE_CONSTANT: chunk_push_constant(L, environment->chunk, source.number); break;
  case SOURCE_UPVALUE: name = lua_getupvalue(L, environment->function, source.number + 1); break;
  default: return value_of(VALUE_NIL, NODE_ZERO);
  }
  return environment_take(environment, name);
}

static bool push_key(const Environment *environment, Value key) {
  if (key.type == VALUE_OBJECT) {
    lua_pushvalue(environment->L, stack_index(environment, key.node));
    return true;
  }
  if (key.type != VALUE_INTEGER || !graph_is_constant(environment->graph, key.node)) return false;
  lua_pushinteger(environment->L, (lua_Integer)environment->graph->nodes[key.node].bits);
  return true;
}

static bool has_own_equality(const Environment *environment, Value object) {
  lua_State *L = environment->L;
  if (luaL_getmetafield(L, stack_index(environment, object.node), "__eq") == LUA_TNIL) return false;
  lua_pop(L, 1);
  return true;
}

/* Pushes the field of the table or userdata below the key on top, which it may replace by the
 * tables that it inherits from. False if that would take calling an __index. */
static bool push_field(lua_State *L) {
  for (int link = 0; link < LONGEST_INHERITANCE; link++) {
    bool is_table = lua_istable(L, -2);
    lua_pushvalue(L, -1);
    if (is_table && lua_rawget(L, -3) != LUA_TNIL) return true;
    int inherited = luaL_getmetafield(L, -3, "__index");
    if (inherited == LUA_TNIL) return is_table;
    lua_replace(L, -4);
    lua_pop(L, 1);
    if (inherited != LUA_TTABLE) break;
  }
  lua_pushnil(L);
  return false;
}

const char *environment_index(Environment *environment, Value table, Value key, Value *field) {
  lua_State *L = environment->L;
  int type =
      table.type == VALUE_OBJECT ? lua_type(L, stack_index(environment, table.node)) : LUA_TNIL;
  if (type != LUA_TTABLE && type != LUA_TUSERDATA) return "it indexes something other than a table";
  if (!push_key(environment, key)) return "it indexes a table by a computed key";
  const char *name = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
  lua_pushvalue(L, stack_index(environment, table.node));
  lua_insert(L, -2);
  bool found = push_field(L);
  lua_replace(L, -3);
  lua_pop(L, 1);
  *field = environment_take(environment, name);
  return found ? NULL : "it reads a field through an __index function";
}

const char *environment_check_equality(const Environment *environment, Value left, Value right) {
  if (has_own_equality(environment, left) || has_own_equality(environment, right))
    return "it compares through __eq";
  return NULL;
}
