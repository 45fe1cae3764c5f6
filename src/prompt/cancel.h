/* Ctrl-C for a statement that runs on all ranks. */
#ifndef MPILUA_PROMPT_CANCEL_H
#define MPILUA_PROMPT_CANCEL_H

#include <lua.h>
#include <stdbool.h>

/* SIGINT must be caught, by signals_catch. */
void cancel_open(void);

/* Collective, around a statement's comm:try. Between them, Ctrl-C fails that scope; the end tells
 * rank 0 whether it has come. */
void cancel_begin(void);
bool cancel_end(void);

/* lua_pcall with all results, which Ctrl-C stops with an error even if the code catches errors. */
int cancel_pcall(lua_State *L, int arguments, int handler);

#endif
