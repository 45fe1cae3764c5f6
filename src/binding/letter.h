/* One send or one receive of a Lua value, blocking or not. */
#ifndef MPILUA_BINDING_LETTER_H
#define MPILUA_BINDING_LETTER_H

#include "binding/request.h"
#include "core/message.h"

/* Start with a zeroed one. */
typedef struct {
  Message message;
  bool is_receive;
  int partner; /* a rank, ANY or PUBLIC_PROC_NULL */
  int tag;
} Letter;

typedef struct {
  Request request;
  Letter letter;
} LetterRequest;

/* The user value in which a request keeps its anchor or its `out`. */
enum { LETTER_BUFFER = 1 };
extern const RequestKind letter_request_kind;

/* For protected steps, with the partner and the tag at those indices. The first sets SLOT_ANCHOR to
 * what keeps SLOT_FIRST's pieces alive. The second reads SLOT_OUT. */
void letter_prepare_send(lua_State *L, Letter *letter, const Comm *comm, int partner, int tag);
void letter_prepare_receive(lua_State *L, Letter *letter, const Comm *comm, int partner, int tag);

void letter_start(Letter *letter, Comm *comm, bool blocking);
/* False if the wait was given up. */
bool letter_wait(Letter *letter, Absence *absence);

/* Once it is done. For a send, false with the reason if its receiver has turned it down. */
bool letter_was_taken(const Letter *letter, Absence *absence);
/* For a receive: pushes the value, which can raise, and then the source and the tag. */
void letter_push_value(lua_State *L, Letter *letter, int out_index);
void letter_push_origin(lua_State *L, const Letter *letter);

#endif
