/* What the iterators of comm:lines and comm:csv share: going through a rank's portions one after
 * the other, with one Reader that is closed when the loop is left.
 *
 * In Lua a portion is {path =, from =, to =, size =}: offsets, and the size of the file. */
#ifndef MPILUA_TEXT_WALK_H
#define MPILUA_TEXT_WALK_H

#include <lua.h>

#include "text/reader.h"

#define WALK_PORTIONS lua_upvalueindex(2)
#define WALK_PATH lua_upvalueindex(3)
#define WALK_SETTING lua_upvalueindex(4)
#define WALK_SPARE lua_upvalueindex(5) /* for the methods to keep a value in */

/* The user values of a Walk. The second is for its owner. */
enum { WALK_ENCODING_NAME = 1, WALK_OWN_VALUE };

typedef struct Walk Walk;

typedef struct {
  const char *name; /* of the call */
  size_t size;      /* of the structure that starts with the Walk */
  /* Moves to the first item of the portion on top of the stack, whose file is open. */
  bool (*begin)(lua_State *L, Walk *walk);
  /* With READER_MORE, pushes the next item and tells where it starts. */
  ReaderStatus (*next)(lua_State *L, Walk *walk, int64_t *offset);
  void (*release)(Walk *walk); /* may be NULL */
} WalkMethods;

struct Walk {
  const WalkMethods *methods;
  Reader reader;
  lua_Integer portions_begun;
  bool is_over;
};

/* Pushes a zeroed Walk that ends when it is closed or collected. The value at `encoding` is a name
 * or nil. Raises if iconv does not know it. */
Walk *walk_new(lua_State *L, const WalkMethods *methods, int encoding);
Walk *walk_check(lua_State *L, int argument);
void walk_end(Walk *walk);

/* Opens the file of the portion on top of the stack. */
bool walk_open(lua_State *L, Walk *walk);

/* Pushes "'PATH' COMPLAINT". */
const char *walk_push_complaint(lua_State *L, const char *path, const Complaint *complaint);

/* For a function of (portions, encoding, setting): returns what a generic `for` takes, closing
 * value and all. The iterator gives an item, its file's path and its offset. */
int walk_iterate(lua_State *L, const WalkMethods *methods);

/* An integer field of the table on top of the stack, or 0. */
int64_t walk_integer(lua_State *L, const char *name);

/* file_size(path) -> size, or nil and why the file cannot be shared out */
int walk_file_size(lua_State *L);

/* knows_encoding(name) -> boolean */
int walk_knows_encoding(lua_State *L);

#endif
