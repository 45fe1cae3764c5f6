/* A short text that tells a person which task is meant. It is written before every task, since it
 * cannot be made after a crash; so it allocates nothing, and reads only the start of a value. */
#ifndef MPILUA_WORKFLOW_TASK_NAME_H
#define MPILUA_WORKFLOW_TASK_NAME_H

#include <lua.h>

/* Writes `noun number (subject)`, where the subject is the value at that index. The name must have
 * room for 64 bytes or more. */
void task_name_write(lua_State *L, const char *noun, lua_Integer number, int subject, char *name,
                     size_t size);

#endif
