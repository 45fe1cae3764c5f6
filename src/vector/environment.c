#include "vector/environment.h"

#include <lauxlib.h>

void environment_start(Environment *environment, lua_State *L, int function, Graph *graph,
                       const Chunk *chunk) {
  luaL_checkstack(L, ENVIRONMENT_MAX_OBJECTS + LUA_MINSTACK, NULL);
  environment->L = L;
  environment->function = function;
  environment->base = lua_gettop(L);
  environment->graph = graph;
  environment->chunk = chunk;
  environment->object_count = 0;
  environment->overflowed = false;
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

static bool has_metamethod(const Environment *environment, Value object, const char *name) {
  lua_State *L = environment->L;
  if (luaL_getmetafield(L, stack_index(environment, object.node), name) == LUA_TNIL) return false;
  lua_pop(L, 1);
  return true;
}

const char *environment_index(Environment *environment, Value table, Value key, Value *field) {
  lua_State *L = environment->L;
  if (table.type != VALUE_OBJECT || !lua_istable(L, stack_index(environment, table.node)))
    return "it indexes something other than a table";
  if (!push_key(environment, key)) return "it indexes a table by a computed key";
  const char *name = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
  lua_rawget(L, stack_index(environment, table.node));
  *field = environment_take(environment, name);
  if (field->type == VALUE_NIL && has_metamethod(environment, table, "__index"))
    return "it reads a field through __index";
  return NULL;
}

const char *environment_check_equality(const Environment *environment, Value left, Value right) {
  if (has_metamethod(environment, left, "__eq") || has_metamethod(environment, right, "__eq"))
    return "it compares through __eq";
  return NULL;
}
