/* Signals for the processes of a job on this host. Launchers put ranks in sessions of their own, so
 * no process group holds them all. */
#ifndef MPILUA_PROMPT_PROCESSES_H
#define MPILUA_PROMPT_PROCESSES_H

#include <sys/types.h>

/* Kills and reaps all of them. The caller must be a subreaper, which inherits their orphans. */
void processes_kill_descendants(void);

/* Sends SIGINT, as a terminal would, to the programs that the ranks below `ancestor` have started.
 */
void processes_interrupt_programs(pid_t ancestor);

#endif
