/* The right operand is poured into the left one, key by key. A part of the left one that can be
 * reached by two paths has two results, so it is copied and not changed. The results for such parts
 * are remembered: a table that holds the same table twice, 100 levels deep, has 2^100 paths. */
#include "operator/merge.h"

#include <lauxlib.h>
#include <limits.h>

#include "array/array.h"
#include "operator/builtin.h"
#include "operator/elementwise.h"
#include "operator/operand.h"
#include "operator/sharing.h"

/* A frame is the table that receives the result, the right table and the key. */
enum { FRAME_SIZE = 3, NOT_SHARED = INT_MAX };

typedef struct {
  Walk walk;
  int operator_index;
  /* The stack index of a table, nil until needed. A part of the left operand that is repeated maps
   * to true, and once it has been combined, to a table of its results by right operand. */
  int repeats;
  int shared_depth; /* all that is met at this depth or deeper lies inside a repeated table */
} Merge;

static _Noreturn void refuse_mismatch(const Walk *walk, int left, int right) {
  const char *left_text = operand_describe(walk->L, left);
  walk_fail(walk, "%s cannot combine %s with %s", operator_name(walk->op), left_text,
            operand_describe(walk->L, right));
}

/* (operator, left, right, out) -> out */
static int combine_arrays(lua_State *L) {
  const Array *out = array_test(L, 4);
  operator_combine_elements(L, 1, out->layout.dtype, out->data, array_test(L, 2)->data,
                            array_test(L, 3)->data, out->count);
  return 1;
}

static void push_array_result(const Merge *merge, int left, int right, bool in_place) {
  lua_State *L = merge->walk.L;
  const Layout *layout = &array_test(L, left)->layout;
  if (!layout_equal(layout, &array_test(L, right)->layout))
    refuse_mismatch(&merge->walk, left, right);
  operand_check_value(&merge->walk, left, OPERAND_ARRAY);
  lua_pushcfunction(L, combine_arrays);
  lua_pushvalue(L, merge->operator_index);
  lua_pushvalue(L, left);
  lua_pushvalue(L, right);
  if (in_place)
    lua_pushvalue(L, left);
  else
    array_new(L, layout);
  walk_call(&merge->walk, 4);
}

/* (builtin, left, right) -> result */
static int combine_with_builtin(lua_State *L) {
  builtin_push_combined(L, (Builtin)lua_tointeger(L, 1), 2, 3);
  return 1;
}

/* For values that are combined as they are, by code that may raise. */
static void push_called_result(const Merge *merge, int left, int right) {
  const Walk *walk = &merge->walk;
  lua_State *L = walk->L;
  bool builtin = walk->op.kind == OPERATOR_BUILTIN;
  if (builtin) {
    lua_pushcfunction(L, combine_with_builtin);
    lua_pushinteger(L, walk->op.builtin);
  } else {
    elementwise_push_function(L, merge->operator_index);
  }
  lua_pushvalue(L, left);
  lua_pushvalue(L, right);
  walk_call(walk, builtin ? 3 : 2);
  if (lua_isnil(L, -1))
    walk_fail(walk, "%s returned nil",
              builtin ? builtin_traits[walk->op.builtin].metamethod : "the elementwise function");
}

static bool is_empty_table(lua_State *L, int index) {
  if (!lua_istable(L, index)) return false;
  lua_pushnil(L);
  if (!lua_next(L, index)) return true;
  lua_pop(L, 2);
  return false;
}

/* For any two values but two arrays or two tables that go key by key. */
static void push_leaf_result(const Merge *merge, int left, OperandKind left_kind, int right,
                             OperandKind right_kind) {
  const Walk *walk = &merge->walk;
  lua_State *L = walk->L;
  operand_check_value(walk, left, left_kind);
  operand_check_value(walk, right, right_kind);
  bool alike =
      left_kind == right_kind && (left_kind == OPERAND_PAIR || walk->op.kind != OPERATOR_BUILTIN);
  if (alike || left_kind == OPERAND_OBJECT || right_kind == OPERAND_OBJECT)
    push_called_result(merge, left, right);
  else if (left_kind == OPERAND_PAIR && is_empty_table(L, right))
    lua_pushvalue(L, left);
  else if (right_kind == OPERAND_PAIR && is_empty_table(L, left))
    lua_pushvalue(L, right);
  else if (left_kind == OPERAND_PAIR || right_kind == OPERAND_PAIR)
    walk_fail(walk, "%s cannot combine a {value, location} with a table of them",
              operator_name(walk->op));
  else
    refuse_mismatch(walk, left, right);
}

static bool is_shared(const Merge *merge, int left) {
  lua_State *L = merge->walk.L;
  if (merge->walk.depth == 0) return false;
  if (merge->walk.depth >= merge->shared_depth) return true;
  if (lua_isnil(L, merge->repeats)) {
    sharing_push_repeats(L, merge->walk.base + 1);
    lua_replace(L, merge->repeats);
  }
  lua_pushvalue(L, left);
  lua_rawget(L, merge->repeats);
  bool repeated = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return repeated;
}

/* Pushes the results that a shared part has had so far, by right operand. */
static void push_results_of(const Merge *merge, int left) {
  lua_State *L = merge->walk.L;
  lua_pushvalue(L, left);
  if (lua_rawget(L, merge->repeats) == LUA_TTABLE) return;
  lua_pop(L, 1);
  lua_newtable(L);
  lua_pushvalue(L, left);
  lua_pushvalue(L, -2);
  lua_rawset(L, merge->repeats);
}

/* Pushes the result for a shared array or table. False if it is a table yet to be filled. */
static bool push_shared_result(const Merge *merge, int left, int right) {
  lua_State *L = merge->walk.L;
  push_results_of(merge, left);
  lua_pushvalue(L, right);
  bool known = lua_rawget(L, -2) != LUA_TNIL;
  if (!known) {
    lua_copy(L, right, -1);
    if (lua_istable(L, left))
      sharing_push_shallow_copy(L, left);
    else
      push_array_result(merge, left, right, false);
    lua_pushvalue(L, -1);
    lua_insert(L, -3);
    lua_rawset(L, -4);
  }
  lua_remove(L, -2);
  return known || !lua_istable(L, left);
}

/* Turns the two tables on top into a frame. */
static void enter_tables(Merge *merge) {
  lua_State *L = merge->walk.L;
  if (lua_getmetatable(L, -2))
    lua_pop(L, 1);
  else if (lua_getmetatable(L, -1))
    lua_setmetatable(L, -3);
  walk_enter(&merge->walk);
}

/* Replaces the two values on top by their result and returns true, or opens a frame for them. */
static bool combine_or_enter(Merge *merge) {
  Walk *walk = &merge->walk;
  lua_State *L = walk->L;
  int right = lua_gettop(L);
  int left = right - 1;
  OperandKind kind = operand_kind(L, walk->op, left);
  OperandKind right_kind = operand_kind(L, walk->op, right);
  if (kind != right_kind || (kind != OPERAND_ARRAY && kind != OPERAND_TABLE)) {
    push_leaf_result(merge, left, kind, right, right_kind);
  } else if (is_shared(merge, left)) {
    if (!push_shared_result(merge, left, right)) {
      lua_replace(L, left);
      enter_tables(merge);
      if (merge->shared_depth == NOT_SHARED) merge->shared_depth = walk->depth;
      return false;
    }
  } else if (kind == OPERAND_ARRAY) {
    push_array_result(merge, left, right, true);
  } else {
    enter_tables(merge);
    return false;
  }
  lua_copy(L, -1, left);
  lua_settop(L, left);
  return true;
}

/* Goes through the keys of the innermost frame while they need no more than a copy or a built-in on
 * scalars. False at the end of the table; else the left and right values of a key are on top. */
static bool merge_scalars(const Walk *walk) {
  lua_State *L = walk->L;
  int key = lua_gettop(L);
  int target = key - 2;
  int right = key + 1;
  int left = key + 2;
  for (; lua_next(L, key - 1); lua_settop(L, key)) {
    lua_pushvalue(L, key);
    bool lacking = lua_rawget(L, target) == LUA_TNIL;
    lua_pushvalue(L, key);
    if (lacking) {
      lua_pushvalue(L, right);
    } else if (walk->op.kind != OPERATOR_BUILTIN ||
               !builtin_push_scalar(L, walk->op.builtin, left, right)) {
      lua_pop(L, 1);
      lua_insert(L, right);
      return true;
    }
    lua_rawset(L, target);
  }
  return false;
}

/* Leaves the result of the innermost frame in its place. */
static void leave_tables(Merge *merge) {
  lua_pop(merge->walk.L, 1);
  if (merge->shared_depth == merge->walk.depth) merge->shared_depth = NOT_SHARED;
  merge->walk.depth--;
}

static void store_result(lua_State *L) {
  lua_pushvalue(L, -2);
  lua_insert(L, -2);
  lua_rawset(L, -5);
}

static Merge begin(lua_State *L, int operator_index, Operator op) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_pushnil(L);
  lua_insert(L, -3);
  int base = lua_gettop(L) - 2;
  return (Merge){.walk = {.L = L, .op = op, .base = base, .frame_size = FRAME_SIZE},
                 .operator_index = operator_index,
                 .repeats = base,
                 .shared_depth = NOT_SHARED};
}

static void end(const Merge *merge) {
  lua_copy(merge->walk.L, -1, merge->walk.base);
  lua_settop(merge->walk.L, merge->walk.base);
}

void merge_owned(lua_State *L, int operator_index, Operator op) {
  if (op.kind == OPERATOR_BUILTIN && operator_combine_scalars(L, op.builtin)) return;
  Merge merge = begin(L, operator_index, op);
  bool has_result = combine_or_enter(&merge);
  while (merge.walk.depth > 0) {
    if (has_result) store_result(L);
    if (merge_scalars(&merge.walk)) {
      has_result = combine_or_enter(&merge);
    } else {
      leave_tables(&merge);
      has_result = true;
    }
  }
  end(&merge);
}

void merge_borrowed(lua_State *L, int operator_index, Operator op) {
  if (op.kind == OPERATOR_BUILTIN && operator_combine_scalars(L, op.builtin)) return;
  int right = lua_gettop(L);
  int left = right - 1;
  if (array_test(L, left) && array_test(L, right)) {
    Merge merge = begin(L, operator_index, op);
    push_array_result(&merge, left + 1, right + 1, false);
    end(&merge);
    return;
  }
  bool left_is_flat = operand_check(L, op, left);
  bool right_is_flat = operand_check(L, op, right);
  (left_is_flat ? sharing_push_shallow_copy : sharing_push_deep_copy)(L, left);
  lua_replace(L, left);
  if (!left_is_flat || !right_is_flat) { /* else its elements are only read */
    sharing_push_deep_copy(L, right);
    lua_replace(L, right);
  }
  merge_owned(L, operator_index, op);
}
