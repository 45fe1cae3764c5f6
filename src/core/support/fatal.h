/* Ending the job when a rank can no longer even report an error to the others. */
#ifndef MPILUA_CORE_SUPPORT_FATAL_H
#define MPILUA_CORE_SUPPORT_FATAL_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* Is it between MPI_Init and MPI_Finalize? */
bool mpi_is_running(void);

/* Ends the job with that status (1 if it would read as 0), losing no output of this rank. */
_Noreturn void fatal_abort(int status);
/* Reports why the job cannot go on, and ends it with status 1. */
_Noreturn void fatal_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same for a whole message, which several ranks may give at once. `reporter`, once set, takes
 * over: it knows how to print equal messages once, and does not return. */
_Noreturn void fatal_report(const char *message);
void fatal_set_reporter(void (*reporter)(const char *message));

/* Ends the job if a call of MPI's failed: the ranks no longer know what has reached whom. */
_Noreturn void fatal_mpi_error(int code);

static inline void fatal_check_mpi(int code) {
  if (code != MPI_SUCCESS) fatal_mpi_error(code);
}

/* Ends the job unless some small bookkeeping got its memory, as allocate_or_abort does. */
static inline void fatal_check_memory(bool got_memory) {
  if (!got_memory) fatal_error("not enough memory");
}

/* Zeroed memory for small bookkeeping, without which a rank could not even report a failure to the
 * others: if there is none, the job ends. */
void *allocate_or_abort(size_t size);

#endif
