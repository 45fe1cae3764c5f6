/* What each built-in is called and what it does to single values. */
#ifndef MPILUA_OPERATOR_BUILTIN_H
#define MPILUA_OPERATOR_BUILTIN_H

#include <lua.h>

#include "base/kernel.h"

typedef enum {
  FAMILY_ARITHMETIC,
  FAMILY_BITWISE,
  FAMILY_LOGICAL,
  FAMILY_EXTREME,
  FAMILY_LOCATED
} BuiltinFamily;

typedef struct {
  const char *name;
  const char *metamethod; /* NULL for the logical ones */
  BuiltinFamily family;
  int operation; /* for lua_arith, in the arithmetic and bitwise families */
} BuiltinTraits;

extern const BuiltinTraits builtin_traits[BUILTIN_COUNT];

/* Whether the value is a number, boolean or string that the built-in has a meaning for. */
bool builtin_takes(lua_State *L, Builtin builtin, int index);

/* Pushes the combination of two values that it takes, two {value, location} pairs, or an object and
 * anything. Can raise only for the last two. The indices are absolute. */
void builtin_push_combined(lua_State *L, Builtin builtin, int left, int right);

/* The same, after checking that it takes both and that they are of one type. Never raises. */
bool builtin_push_scalar(lua_State *L, Builtin builtin, int left, int right);

#endif
