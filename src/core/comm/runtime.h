/* The life of MPI in this process. */
#ifndef MPILUA_CORE_COMM_RUNTIME_H
#define MPILUA_CORE_COMM_RUNTIME_H

#include <mpi.h>
#include <stdbool.h>

/* Starts MPI unless somebody has. If we did start it, exit(0) calls runtime_finish and any other
 * status fatal_abort. */
void runtime_start(int thread_level);

/* Collective, for a program in which every rank runs Lua and nothing else uses MPI. */
void runtime_take_world(void);

/* The communicators over MPI_COMM_WORLD and MPI_COMM_SELF. If somebody else started MPI, perhaps
 * only some ranks run Lua, so the first is made, collectively, only when it is first asked for. */
struct Comm *runtime_world(void);
struct Comm *runtime_self(void);
bool runtime_is_running(void);

/* Lets the other ranks know that this one has ended, serves them until they all have, and ends MPI
 * if we started it. Call it after lua_close. */
void runtime_finish(void);

#endif
