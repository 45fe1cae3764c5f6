/* A file that several processes append to. It has what checkpoints need and Lua's io lacks: locks,
 * truncation, one system call per append, and a descriptor that child processes do not inherit. */
#ifndef MPILUA_WORKFLOW_JOURNAL_H
#define MPILUA_WORKFLOW_JOURNAL_H

#include <lua.h>

/* Adds `journal` to the table on top of the stack. */
void journal_open(lua_State *L);

#endif
