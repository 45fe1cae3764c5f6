/* The command is the launcher that CMake found, and then this very program. */
#include "launch/launcher.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/support/slurm.h"

/* Unlike Hydra, Open MPI refuses to start more ranks than there are cores. The names are those of
 * its versions 4 and 5; a setting of the user's stays. */
static void allow_sharing_cores(void) {
  setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 0);
  setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", 0);
}

void launcher_exec(const Launch *launch) {
  char program[PATH_MAX] = "";
  if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) {
    perror("mpilua: cannot find its own executable");
    return;
  }
  char ranks[16];
  snprintf(ranks, sizeof ranks, "%d", launch->ranks);
  char *head[] = {MPILUA_LAUNCHER, MPILUA_LAUNCHER_RANKS_FLAG, ranks, program};
  size_t head_count = sizeof head / sizeof head[0];
  char **command = calloc(head_count + (size_t)launch->argc, sizeof *command);
  if (command) {
    memcpy(command, head, sizeof head);
    memcpy(command + head_count, launch->argv + 1, (size_t)(launch->argc - 1) * sizeof *command);
    allow_sharing_cores();
    slurm_forget_connection();
    slurm_share_step();
    execvp(command[0], command);
  }
  fprintf(stderr, "mpilua: cannot start %s: %s\n", head[0], strerror(errno));
  free(command);
}
