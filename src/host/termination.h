/* The signals that end a job. */
#ifndef MPILUA_HOST_TERMINATION_H
#define MPILUA_HOST_TERMINATION_H

#include <lua.h>

/* Call it before MPI starts: under Hydra, a job that SIGINT kills outright has status 0. */
void termination_catch(void);
/* Call it once MPI and interrupts are ready. From now on Ctrl-C and SIGTERM end the job, as does a
 * Ctrl-C that came before. */
void termination_enable(void);
/* For when MPI is about to end. */
void termination_disable(void);

/* Has SIGHUP ignored or end the process, whichever was inherited. UCX takes it for a debugging aid
 * as soon as it is loaded, so that a job would outlive its terminal, and a launcher that we start
 * would no longer be covered by nohup. */
void termination_restore_hangup(void);

/* os.execute. The stock one ignores SIGINT while the command runs, so that Ctrl-C would end the
 * commands of a sweep one by one and never the sweep. */
int termination_lua_execute(lua_State *L);

#endif
