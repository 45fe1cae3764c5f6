#include "operator/builtin.h"

#include <math.h>

const BuiltinTraits builtin_traits[BUILTIN_COUNT] = {
    [BUILTIN_SUM] = {"mpi.SUM", "__add", FAMILY_ARITHMETIC, LUA_OPADD},
    [BUILTIN_PROD] = {"mpi.PROD", "__mul", FAMILY_ARITHMETIC, LUA_OPMUL},
    [BUILTIN_MIN] = {"mpi.MIN", "__lt", FAMILY_EXTREME, 0},
    [BUILTIN_MAX] = {"mpi.MAX", "__lt", FAMILY_EXTREME, 0},
    [BUILTIN_LAND] = {"mpi.LAND", NULL, FAMILY_LOGICAL, 0},
    [BUILTIN_LOR] = {"mpi.LOR", NULL, FAMILY_LOGICAL, 0},
    [BUILTIN_LXOR] = {"mpi.LXOR", NULL, FAMILY_LOGICAL, 0},
    [BUILTIN_BAND] = {"mpi.BAND", "__band", FAMILY_BITWISE, LUA_OPBAND},
    [BUILTIN_BOR] = {"mpi.BOR", "__bor", FAMILY_BITWISE, LUA_OPBOR},
    [BUILTIN_BXOR] = {"mpi.BXOR", "__bxor", FAMILY_BITWISE, LUA_OPBXOR},
    [BUILTIN_MINLOC] = {"mpi.MINLOC", "__lt", FAMILY_LOCATED, 0},
    [BUILTIN_MAXLOC] = {"mpi.MAXLOC", "__lt", FAMILY_LOCATED, 0},
};

typedef enum { WINNER_NEITHER, WINNER_LEFT, WINNER_RIGHT } Winner;

static bool is_whole_number(lua_State *L, int index) {
  int whole = 0;
  lua_tointegerx(L, index, &whole);
  return whole;
}

static bool takes(lua_State *L, Builtin builtin, int index, int type) {
  switch (builtin_traits[builtin].family) {
  case FAMILY_ARITHMETIC: return type == LUA_TNUMBER;
  case FAMILY_BITWISE: return type == LUA_TNUMBER && is_whole_number(L, index);
  case FAMILY_LOGICAL: return type == LUA_TBOOLEAN;
  case FAMILY_EXTREME: return type == LUA_TNUMBER || type == LUA_TSTRING;
  default: return false;
  }
}

bool builtin_takes(lua_State *L, Builtin builtin, int index) {
  return takes(L, builtin, index, lua_type(L, index));
}

/* What `<` leaves open about two numbers: NaN beats everything, and -0.0 is below 0.0. */
static Winner break_number_tie(lua_Number left, lua_Number right, bool greatest) {
  if (!isnan(left) != !isnan(right)) return isnan(left) ? WINNER_LEFT : WINNER_RIGHT;
  if (isnan(left) || !signbit(left) == !signbit(right)) return WINNER_NEITHER;
  return !signbit(left) == greatest ? WINNER_LEFT : WINNER_RIGHT;
}

static Winner find_winner(lua_State *L, int left, int right, bool greatest) {
  if (lua_compare(L, left, right, LUA_OPLT)) return greatest ? WINNER_RIGHT : WINNER_LEFT;
  if (lua_compare(L, right, left, LUA_OPLT)) return greatest ? WINNER_LEFT : WINNER_RIGHT;
  if (lua_type(L, left) != LUA_TNUMBER || lua_type(L, right) != LUA_TNUMBER) return WINNER_NEITHER;
  return break_number_tie(lua_tonumber(L, left), lua_tonumber(L, right), greatest);
}

static Winner find_field_winner(lua_State *L, int left, int right, int field, bool greatest) {
  lua_rawgeti(L, left, field);
  lua_rawgeti(L, right, field);
  Winner winner = find_winner(L, -2, -1, greatest);
  lua_pop(L, 2);
  return winner;
}

static void push_extreme(lua_State *L, Builtin builtin, int left, int right) {
  Winner winner = find_winner(L, left, right, builtin == BUILTIN_MAX);
  lua_pushvalue(L, winner == WINNER_RIGHT ? right : left);
}

static void push_located(lua_State *L, Builtin builtin, int left, int right) {
  Winner winner = find_field_winner(L, left, right, 1, builtin == BUILTIN_MAXLOC);
  if (winner == WINNER_NEITHER) winner = find_field_winner(L, left, right, 2, false);
  lua_pushvalue(L, winner == WINNER_RIGHT ? right : left);
}

static void push_logical(lua_State *L, Builtin builtin, bool left, bool right) {
  if (builtin == BUILTIN_LXOR)
    lua_pushboolean(L, left != right);
  else
    lua_pushboolean(L, builtin == BUILTIN_LAND ? left && right : left || right);
}

void builtin_push_combined(lua_State *L, Builtin builtin, int left, int right) {
  switch (builtin_traits[builtin].family) {
  case FAMILY_EXTREME: push_extreme(L, builtin, left, right); break;
  case FAMILY_LOCATED: push_located(L, builtin, left, right); break;
  case FAMILY_LOGICAL:
    push_logical(L, builtin, lua_toboolean(L, left), lua_toboolean(L, right));
    break;
  default:
    lua_pushvalue(L, left);
    lua_pushvalue(L, right);
    lua_arith(L, builtin_traits[builtin].operation);
  }
}

bool builtin_push_scalar(lua_State *L, Builtin builtin, int left, int right) {
  int type = lua_type(L, left);
  if (type != lua_type(L, right)) return false;
  if (!takes(L, builtin, left, type) || !takes(L, builtin, right, type)) return false;
  builtin_push_combined(L, builtin, left, right);
  return true;
}
