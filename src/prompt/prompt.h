/* The parallel prompt, and starting ranks with -n. */
#ifndef MPILUA_PROMPT_PROMPT_H
#define MPILUA_PROMPT_PROMPT_H

#include <lua.h>
#include <stdbool.h>

/* Runs this program on `ranks` ranks, under the launcher of the MPI it was built with. Call it
 * before MPI starts. `argv` is the command line without `-n N`, argv[0] included; `interactive`
 * says that a prompt will follow. Returns the exit status, unless the launcher has taken the place
 * of this process. */
int prompt_launch(int ranks, bool interactive, int argc, char **argv);

/* Must come before prompt_run, and before any of the user's code, so that Ctrl-C can also stop the
 * coroutines which that code makes. */
void prompt_prepare(lua_State *L);

/* Collective: reads and runs statements until the input ends, handling SIGINT meanwhile. The
 * standard libraries must be open and "mpilua" within reach of `require`. `drain_output` is to
 * flush this rank's output and let the launcher read it. Does not raise. Returns the exit status;
 * if that is not 0, the cause has been reported and the job should be aborted. */
int prompt_run(lua_State *L, void (*drain_output)(void));

#endif
