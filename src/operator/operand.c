#include "operator/operand.h"

#include <lauxlib.h>

#include "array/array.h"
#include "codec/names.h"
#include "operator/builtin.h"

static bool has_metamethod(lua_State *L, int index, const char *name) {
  /* Strings have arithmetic metamethods, which would make "1" + "2" a sum. */
  if (name == NULL || lua_type(L, index) == LUA_TSTRING) return false;
  if (luaL_getmetafield(L, index, name) == LUA_TNIL) return false;
  lua_pop(L, 1);
  return true;
}

static bool is_ordered(lua_State *L, int index) {
  /* An array has the metamethod only to explain that it has no order. */
  return lua_isstring(L, index) || (has_metamethod(L, index, "__lt") && !array_test(L, index));
}

/* Any other table is a collection of pairs. */
static bool is_pair(lua_State *L, int index) {
  int type = lua_rawgeti(L, index, 1);
  bool pair = type != LUA_TNIL && (type != LUA_TTABLE || is_ordered(L, -1));
  lua_pop(L, 1);
  return pair;
}

OperandKind operand_kind(lua_State *L, Operator op, int index) {
  int type = lua_type(L, index);
  if (type != LUA_TTABLE && type != LUA_TUSERDATA) return OPERAND_ELEMENT;
  if (type == LUA_TUSERDATA && array_test(L, index)) return OPERAND_ARRAY;
  if (op.kind == OPERATOR_BUILTIN) {
    const BuiltinTraits *traits = &builtin_traits[op.builtin];
    if (traits->family != FAMILY_LOCATED) {
      if (has_metamethod(L, index, traits->metamethod)) return OPERAND_OBJECT;
    } else if (type == LUA_TTABLE && is_pair(L, index)) {
      return OPERAND_PAIR;
    }
  }
  return type == LUA_TTABLE ? OPERAND_TABLE : OPERAND_ELEMENT;
}

const char *operand_describe(lua_State *L, int index) {
  char text[LAYOUT_TEXT_SIZE];
  const Array *array = array_test(L, index);
  if (array) return lua_pushfstring(L, "an array %s", layout_describe(&array->layout, text));
  if (lua_isnil(L, index)) return "nil";
  return lua_pushfstring(L, "a %s", luaL_typename(L, index));
}

static _Noreturn void refuse(const Walk *walk, int index) {
  lua_State *L = walk->L;
  const char *name = operator_name(walk->op);
  if (walk->op.kind == OPERATOR_BUILTIN) {
    BuiltinFamily family = builtin_traits[walk->op.builtin].family;
    if (family == FAMILY_LOCATED)
      walk_fail(walk, "%s takes {value, location}, not %s", name, operand_describe(L, index));
    if (family == FAMILY_BITWISE && lua_type(L, index) == LUA_TNUMBER)
      walk_fail(walk, "%s has no meaning for %f, which has no integer representation", name,
                lua_tonumber(L, index));
  }
  walk_fail(walk, "%s has no meaning for %s", name, operand_describe(L, index));
}

static void check_pair_field(const Walk *walk, int pair, int field, const char *role) {
  lua_State *L = walk->L;
  lua_rawgeti(L, pair, field);
  if (!is_ordered(L, -1))
    walk_fail(walk, "%s takes {value, location}, but the %s is %s", operator_name(walk->op), role,
              operand_describe(L, -1));
  lua_pop(L, 1);
}

void operand_check_value(const Walk *walk, int index, OperandKind kind) {
  lua_State *L = walk->L;
  if (walk->op.kind == OPERATOR_ELEMENTWISE) {
    if (lua_isnil(L, index)) refuse(walk, index);
  } else if (kind == OPERAND_ELEMENT) {
    if (!builtin_takes(L, walk->op.builtin, index)) refuse(walk, index);
  } else if (kind == OPERAND_ARRAY) {
    if (!kernel_for(walk->op.builtin, array_test(L, index)->layout.dtype)) refuse(walk, index);
  } else if (kind == OPERAND_PAIR) {
    check_pair_field(walk, index, 1, "value");
    check_pair_field(walk, index, 2, "location");
  }
}

/* A key with an identity is another key after it has been sent, so it would never meet its twin. */
static void check_key(Walk *walk, int index) {
  int type = lua_type(walk->L, index);
  if (type == LUA_TSTRING || type == LUA_TNUMBER || type == LUA_TBOOLEAN) return;
  walk->depth--;
  walk_fail(walk, "%s cannot match up keys that are %ss", operator_name(walk->op),
            lua_typename(walk->L, type));
}

/* The slot below the frames maps each inner table to true while it is open and to false after. It
 * is made only when there is an inner table. */
static void set_open(const Walk *walk, int table, bool open) {
  lua_State *L = walk->L;
  lua_pushvalue(L, table);
  lua_pushboolean(L, open);
  lua_rawset(L, walk->base);
}

/* Of the inner table on top of the stack. Raises if it is inside itself. */
static bool is_checked(const Walk *walk) {
  lua_State *L = walk->L;
  if (lua_isnil(L, walk->base)) {
    lua_newtable(L);
    lua_replace(L, walk->base);
    set_open(walk, walk->base + 1, true);
  }
  lua_pushvalue(L, -1);
  bool seen = lua_rawget(L, walk->base) != LUA_TNIL;
  if (lua_toboolean(L, -1))
    walk_fail(walk, "%s has no meaning for a table that contains itself", operator_name(walk->op));
  lua_pop(L, 1);
  return seen;
}

/* Takes the value on top of the stack: pops it, or makes it the table of a new frame. */
static OperandKind visit(Walk *walk) {
  lua_State *L = walk->L;
  OperandKind kind = operand_kind(L, walk->op, -1);
  if (kind != OPERAND_TABLE) {
    operand_check_value(walk, -1, kind);
    lua_pop(L, 1);
  } else if (names_has(L, -1, NAMES_NAME)) {
    /* It would arrive as the receiver's own table, and be changed in place. */
    walk_fail(walk, "%s has no meaning for a registered table, whose contents do not travel",
              operator_name(walk->op));
  } else if (walk->depth == 0) {
    walk_enter(walk);
  } else if (is_checked(walk)) {
    lua_pop(L, 1);
  } else {
    set_open(walk, -1, true);
    walk_enter(walk);
  }
  return kind;
}

bool operand_check(lua_State *L, Operator op, int index) {
  index = lua_absindex(L, index);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_pushnil(L);
  Walk walk = {.L = L, .op = op, .base = lua_gettop(L), .frame_size = 2};
  lua_pushvalue(L, index);
  bool flat = visit(&walk) == OPERAND_TABLE;
  while (walk.depth > 0) {
    if (lua_next(L, -2)) {
      check_key(&walk, -2);
      if (visit(&walk) != OPERAND_ELEMENT) flat = false;
    } else {
      if (--walk.depth > 0) set_open(&walk, -1, false);
      lua_pop(L, 1);
    }
  }
  lua_pop(L, 1);
  return flat;
}
