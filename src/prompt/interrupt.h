/* The one way to get control while Lua runs: for Ctrl-C, a time-out, or word from another rank.
 *
 * An interrupt calls every handler on the main thread, at the next point where that is safe: in a
 * Lua hook, or in the wait loop. It does not say why, so each handler checks for its own cause. */
#ifndef MPILUA_PROMPT_INTERRUPT_H
#define MPILUA_PROMPT_INTERRUPT_H

#include <lua.h>
#include <stdbool.h>

#include "binding/call/site.h"

typedef struct {
  lua_State *hooked; /* in a hook, the coroutine that it has stopped; a handler may raise there */
  bool is_forced;    /* no safe point came, so this is a signal handler */
} Interrupt;

typedef void (*InterruptHandler)(Interrupt);

/* Call it on the main thread, once the standard libraries are open. It may raise. */
void interrupt_open(lua_State *L);
/* Call it before lua_close. Interrupts then come only in waits, or by force. */
void interrupt_forget_state(void);
/* No more come at all. So it is in a forked child too. */
void interrupt_close(void);

/* Handlers are called in the order in which they were added. */
void interrupt_add_handler(InterruptHandler handler);
/* From now on there is an interrupt every few hundredths of a second; but unless
 * `borrows_hooks`, not in Lua code that runs under a hook of the script's own. */
void interrupt_periodically(bool borrows_hooks);

/* Calls the handlers if an interrupt is due, as a wait does. */
void interrupt_poll(void);

/* These two are safe in signal handlers and other threads. The second, which is for a job that is
 * about to end, forces the interrupt if no safe point comes within half a second. */
void interrupt_request(void);
void interrupt_demand(void);

/* For a handler: the user's line, and the function or method that it is inside. Each is empty if
 * there is none. */
Site interrupt_site(Interrupt interrupt);

#endif
