/* Arrays as text: the layout, then the elements as a nested list, abridged to about a line. */
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "array/internal.h"

/* A long axis shows EDGE entries at each end; after MOST_ENTRIES in all, the rest is left out. */
enum { EDGE = 3, LONGEST_WHOLE_AXIS = 10, MOST_ENTRIES = 120, NUMBER_SIZE = 32 };

typedef struct {
  luaL_Buffer text;
  const Layout *layout;
  int entries;
} Printer;

/* A float32 shows the fewest digits that tell it from its neighbours: 0.1, not 0.10000000149012. */
static double shortest_decimal(float value) {
  char text[NUMBER_SIZE];
  for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
    snprintf(text, sizeof text, "%.*g", digits, (double)value);
    if (strtof(text, NULL) == value) return strtod(text, NULL);
  }
  return value;
}

const char *array_describe_element(lua_State *L, Dtype dtype, const void *element) {
  if (dtype_is_complex(dtype)) {
    Dtype part = dtype_part(dtype);
    const char *re = array_describe_element(L, part, element);
    const char *im = array_describe_element(L, part, (const char *)element + dtype_size(part));
    lua_pushfstring(L, "{%s, %s}", re, im);
    lua_replace(L, -3);
    lua_pop(L, 1);
    return lua_tostring(L, -1);
  }
  array_push_element(L, dtype, element);
  if (dtype == DTYPE_UINT64) {
    char text[NUMBER_SIZE];
    snprintf(text, sizeof text, "%" PRIu64, (uint64_t)lua_tointeger(L, -1));
    lua_pushstring(L, text);
  } else if (dtype == DTYPE_FLOAT32) {
    lua_pushnumber(L, shortest_decimal((float)lua_tonumber(L, -1)));
  } else {
    luaL_tolstring(L, -1, NULL);
  }
  lua_remove(L, -2);
  return lua_tostring(L, -1);
}

static void add_list(Printer *printer, int axis, const char *data, size_t bytes) {
  size_t length = printer->layout->shape[axis];
  luaL_addchar(&printer->text, '{');
  for (size_t i = 0; i < length; i++) {
    if (i > 0) luaL_addstring(&printer->text, ", ");
    if (++printer->entries > MOST_ENTRIES) {
      luaL_addstring(&printer->text, "...");
      break;
    }
    if (i == EDGE && length > LONGEST_WHOLE_AXIS) {
      luaL_addstring(&printer->text, "..., ");
      i = length - EDGE;
    }
    const char *entry = data + i * (bytes / length);
    if (axis + 1 < printer->layout->axes) {
      add_list(printer, axis + 1, entry, bytes / length);
    } else {
      array_describe_element(printer->text.L, printer->layout->dtype, entry);
      luaL_addvalue(&printer->text);
    }
  }
  luaL_addchar(&printer->text, '}');
}

static int format_tostring(lua_State *L) {
  const Array *array = array_check(L, 1);
  Printer printer = {.layout = &array->layout};
  luaL_buffinit(L, &printer.text);
  array_describe(L, &array->layout);
  luaL_addvalue(&printer.text);
  luaL_addchar(&printer.text, ' ');
  add_list(&printer, 0, array->data, array->bytes);
  luaL_pushresult(&printer.text);
  return 1;
}

const luaL_Reg format_metamethods[] = {{"__tostring", format_tostring}, {NULL, NULL}};
