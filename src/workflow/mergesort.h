/* A stable sort of the elements of an array. */
#ifndef MPILUA_WORKFLOW_MERGESORT_H
#define MPILUA_WORKFLOW_MERGESORT_H

#include <lua.h>

/* Adds `sort_elements` to the table on top of the stack. */
void mergesort_open(lua_State *L);

#endif
