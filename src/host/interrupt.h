/* Ctrl-C. */
#ifndef MPILUA_HOST_INTERRUPT_H
#define MPILUA_HOST_INTERRUPT_H

#include <lua.h>

/* Call it before MPI starts: under Hydra, a job that SIGINT kills outright has status 0. */
void interrupt_catch(void);
/* Call it once MPI and pause.h are ready. From now on Ctrl-C ends the job, as does one that came
 * before. */
void interrupt_enable(void);

/* os.execute. The stock one ignores SIGINT while the command runs, so that Ctrl-C would end the
 * commands of a sweep one by one and never the sweep. */
int interrupt_lua_execute(lua_State *L);

#endif
