/* The life of MPI in this process. */
#ifndef MPILUA_CORE_RUNTIME_H
#define MPILUA_CORE_RUNTIME_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* Starts MPI unless somebody has. If we did start it, exit(0) calls runtime_finish and any other
 * status runtime_abort. */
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

/* Ends the job with that status (1 if it would read as 0), losing no output of this rank. */
_Noreturn void runtime_abort(int status);
/* Reports why the job cannot go on, and ends it with status 1. */
_Noreturn void runtime_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the job if a call of MPI's failed: the ranks no longer know what has reached whom. */
void runtime_check(int code);

/* Ends the job unless some small bookkeeping got its memory, as runtime_allocate does. */
void runtime_need(bool got_memory);
/* Zeroed memory for small bookkeeping, without which a rank could not even report a failure to the
 * others: if there is none, the job ends. */
void *runtime_allocate(size_t size);

#endif
