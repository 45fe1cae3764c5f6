/* A process between the front end and the launcher. It sees to it that nothing of the job outlives
 * the front end, however that ends: a process that gets SIGKILL cannot clean up by itself. */
#ifndef MPILUA_LAUNCH_SUPERVISOR_H
#define MPILUA_LAUNCH_SUPERVISOR_H

#include <stdbool.h>
#include <sys/types.h>
#include <sys/un.h>

#include "launch/launcher.h"

typedef struct {
  pid_t process;
  int link;   /* a socket: closing it ends the job, and it is readable once the job has ended */
  int output; /* the launcher's streams, for the caller to read and close */
  int errors;
} Supervisor;

/* Starts the job away from the terminal, with no input. The supervisor removes the socket at the
 * end. False after reporting why it could not start. */
bool supervisor_start(Supervisor *supervisor, const Launch *launch,
                      const struct sockaddr_un *socket);

/* Ends the job, if it still runs, and returns its exit status once every process is gone. */
int supervisor_finish(Supervisor *supervisor);

#endif
