/* The life of MPI in this process. */
#ifndef MPILUA_CORE_RUNTIME_H
#define MPILUA_CORE_RUNTIME_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* Starts MPI unless somebody has. If we did start it, exit(0) calls runtime_finish and any other
 * status runtime_abort. */
void runtime_start(int thread_level);

/* Lets the other ranks know that this one has ended, serves them until they all have, and ends MPI
 * if we started it. Call it after lua_close. */
void runtime_finish(void);

/* Ends the job with that status (1 if it would read as 0), losing no output of this rank. */
_Noreturn void runtime_abort(int status);
/* Reports why the job cannot go on, and ends it with status 1. */
_Noreturn void runtime_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed memory for small bookkeeping, without which a rank could not even report a failure to the
 * others: if there is none, the job ends. */
void *runtime_allocate(size_t size);

#endif
