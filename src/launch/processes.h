/* Signals for the processes of a job on this host. Launchers put ranks in sessions of their own, so
 * no process group holds them all. */
#ifndef MPILUA_LAUNCH_PROCESSES_H
#define MPILUA_LAUNCH_PROCESSES_H

#include <signal.h>
#include <sys/types.h>

/* One that a process ignores until it is ready for it. */
#define PROCESSES_WARNING SIGURG

/* Sends SIGINT, as a terminal would, to the programs that the ranks below `ancestor` have started.
 * The ranks get PROCESSES_WARNING first. */
void processes_interrupt_programs(pid_t ancestor);

#endif
