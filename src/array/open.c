/* Puts the layer's functions, methods and metamethods in their tables. */
#include "array/internal.h"
#include "array/options.h"

static const luaL_Reg *const functions[] = {
    bulk_functions,     map_functions, nested_functions, npy_file_functions, random_functions,
    sequence_functions, NULL};
static const luaL_Reg *const internals[] = {exact_internals, file_internals,   npy_file_internals,
                                            order_internals, shared_internals, NULL};
static const luaL_Reg *const methods[] = {access_methods,
                                          arithmetic_methods,
                                          bulk_methods,
                                          fold_methods,
                                          locate_methods,
                                          map_methods,
                                          matmul_methods,
                                          nested_methods,
                                          npy_file_methods,
                                          order_methods,
                                          region_methods,
                                          rows_methods,
                                          NULL};
static const luaL_Reg *const metamethods[] = {arithmetic_metamethods, bulk_metamethods,
                                              format_metamethods, NULL};

static void set_all(lua_State *L, const luaL_Reg *const *lists) {
  for (; *lists; lists++) luaL_setfuncs(L, *lists, 0);
}

static void fill_metatable(lua_State *L) {
  lua_pushliteral(L, "mpilua.Array");
  lua_pushvalue(L, -1);
  lua_setfield(L, -3, "__name");
  lua_setfield(L, -2, "__metatable");
  set_all(L, metamethods);
  lua_newtable(L);
  set_all(L, methods);
  luaL_setfuncs(L, access_metamethods, 1);
}

void array_open(lua_State *L) {
  if (array_new_metatable(L)) fill_metatable(L);
  lua_pop(L, 1);
  set_all(L, functions);
  luaL_getsubtable(L, -1, "internal");
  set_all(L, internals);
  options_open(L);
  lua_pop(L, 1);
}

/* Pushes the metatable, and the table of methods. */
static void push_tables(lua_State *L) {
  array_new_metatable(L);
  lua_getfield(L, -1, "__index");
  lua_getupvalue(L, -1, 1);
  lua_remove(L, -2);
}

void array_add_methods(lua_State *L, const luaL_Reg *added) {
  push_tables(L);
  luaL_setfuncs(L, added, 0);
  lua_pop(L, 2);
}

void array_add_metamethods(lua_State *L, const luaL_Reg *added) {
  push_tables(L);
  luaL_setfuncs(L, added, 1);
  lua_pop(L, 1);
}
