/* A process between the front end and the launcher. It sees to it that nothing of the job outlives
 * the front end, however that ends: a process that gets SIGKILL cannot clean up by itself. */
#ifndef MPILUA_PROMPT_GUARDIAN_H
#define MPILUA_PROMPT_GUARDIAN_H

#include <stdbool.h>
#include <sys/types.h>
#include <sys/un.h>

#include "prompt/mpiexec.h"

typedef struct {
  pid_t process;
  int lifeline; /* the job is ended when this closes; readable once the job has ended */
  int output;   /* the launcher's streams, for the caller to read and close */
  int errors;
} Guardian;

/* Starts the job away from the terminal, with no input. The guardian removes the socket at the
 * end. False after reporting why it could not start. */
bool guardian_start(Guardian *guardian, const Launch *launch, const struct sockaddr_un *socket);

/* Ends the job, if it still runs, and returns its exit status once every process is gone. */
int guardian_finish(Guardian *guardian);

#endif
