/* Ending the job when a rank can no longer even report an error to the others. */
#ifndef MPILUA_CORE_SUPPORT_FATAL_H
#define MPILUA_CORE_SUPPORT_FATAL_H

#include <stdbool.h>
#include <stddef.h>

/* Is it between MPI_Init and MPI_Finalize? */
bool mpi_is_running(void);

/* Ends the job with that status (1 if it would read as 0), losing no output of this rank. */
_Noreturn void fatal_abort(int status);
/* Reports why the job cannot go on, and ends it with status 1. */
_Noreturn void fatal_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the job if a call of MPI's failed: the ranks no longer know what has reached whom. */
void fatal_check_mpi(int code);

/* Ends the job unless some small bookkeeping got its memory, as allocate_or_abort does. */
void fatal_check_memory(bool got_memory);
/* Zeroed memory for small bookkeeping, without which a rank could not even report a failure to the
 * others: if there is none, the job ends. */
void *allocate_or_abort(size_t size);

#endif
