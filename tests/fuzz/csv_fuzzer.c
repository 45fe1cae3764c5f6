/* comm:csv on any bytes, with options and a number of ranks that the first two choose. The parser
 * and the state machine must agree on where rows start. Many ranks must give the rows and the error
 * that one gives, and rows that were read must survive being written and read again. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binding/module.h"
#include "text/csv_syntax.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds, const char *complaint) {
  if (holds) return;
  fprintf(stderr, "%s\n", complaint);
  abort();
}

static void check_row(const CsvSyntax *syntax, Span text, const CsvRow *row) {
  CsvState state = CSV_ROW_START;
  size_t size = 0;
  do state = csv_advance(syntax, state, (Span){(char *)text.data + size++, 1});
  while (state != CSV_ROW_START && size < text.size);
  CsvFault fault = state == CSV_BROKEN   ? CSV_TEXT_AFTER_QUOTE
                   : state == CSV_QUOTED ? CSV_OPEN_QUOTE
                                         : CSV_SOUND;
  require(row->fault == fault, "the parser and the state machine differ on a fault");
  require(fault || row->size == size, "the parser and the state machine differ on a row's end");
}

static void check_syntax(char separator, bool is_padded, Span text) {
  CsvSyntax syntax;
  csv_syntax_init(&syntax, separator, is_padded);
  CsvRow row = {0};
  while (text.size > 0 && !row.fault) {
    csv_split(&syntax, text, true, &row);
    check_row(&syntax, text, &row);
    text = (Span){(char *)text.data + row.size, text.size - row.size};
  }
  buffer_free(&row.memory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static lua_State *L;
  static int file;
  if (!L) {
    file = memfd_create("input", 0);
    L = luaL_newstate();
    luaL_openlibs(L);
    module_preload(L);
    if (luaL_dofile(L, "tests/fuzz/csv_check.lua")) require(false, lua_tostring(L, -1));
  }
  if (size < 2) return 0;
  Span text = {(void *)(data + 2), size - 2};
  check_syntax(",;\t \n"[data[1] % 5], data[1] & 1, text);
  require(ftruncate(file, 0) == 0 && pwrite(file, text.data, text.size, 0) == (ssize_t)text.size,
          "cannot store the input");
  lua_pushvalue(L, 1);
  lua_pushfstring(L, "/proc/self/fd/%d", file);
  lua_pushinteger(L, data[0]);
  lua_pushinteger(L, 2 + data[1] % 7);
  if (lua_pcall(L, 3, 0, 0) != LUA_OK) require(false, lua_tostring(L, -1));
  lua_gc(L, LUA_GCCOLLECT);
  return 0;
}
