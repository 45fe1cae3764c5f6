/* Ctrl-C for a statement that runs on all ranks.
 *
 * While it runs, a timer has each rank look up now and then, from a Lua hook or from a wait: rank 0
 * for Ctrl-C, the others for its cue. So Lua runs at full speed, and no launcher has to pass a
 * signal on. */
#ifndef MPILUA_PROMPT_INTERRUPT_H
#define MPILUA_PROMPT_INTERRUPT_H

#include <lua.h>
#include <stdbool.h>

/* Makes the coroutines created from now on stoppable. */
void interrupt_cover_coroutines(lua_State *L);

/* Raises if there is no timer to be had. */
void interrupt_open(lua_State *L);
void interrupt_close(void);

/* Collective, around a statement's comm:try. Between them, Ctrl-C fails that scope; the
 * end tells whether it has come. */
void interrupt_begin(void);
bool interrupt_end(void);

/* lua_pcall with all results, which Ctrl-C stops with an error even if the code catches errors. */
int interrupt_pcall(lua_State *L, int arguments, int handler);

#endif
