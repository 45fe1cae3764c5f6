/* Every launcher leaves variables of its own in the environment, which tell the size of the job. */
#include "launch/launcher.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launch/job.h"

typedef struct {
  const char *name;
  long alone; /* its value in a job of one rank */
} Variable;

/* The nearest launcher comes first, as Hydra and Open MPI start their helpers through srun. */
static const Variable variables[] = {
    {"OMPI_COMM_WORLD_SIZE", 1}, {"PMI_SIZE", 1}, {"PMIX_RANK", 0}, {"SLURM_STEP_NUM_TASKS", 1}};

static const Variable *find_variable(void) {
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
    if (getenv(variables[i].name)) return &variables[i];
  return NULL;
}

static bool tells_of_others(const Variable *variable) {
  const char *value = getenv(variable->name);
  return value && strtol(value, NULL, 10) > variable->alone;
}

bool launcher_is_present(void) {
  const Variable *variable = find_variable();
  if (!variable) return false;
  /* An interactive shell on a cluster is itself a Slurm step of one task. */
  return strncmp(variable->name, "SLURM", strlen("SLURM")) != 0 || tells_of_others(variable);
}

bool launcher_report_mismatch(void) {
  const Variable *variable = find_variable();
  if (job.size > 1 || !variable || !tells_of_others(variable)) return false;
  fprintf(stderr,
          "mpilua: started by another MPI's launcher: %s is %s, yet MPI sees a single rank. Use "
          "'mpilua -n N', or the launcher that belongs to %s\n",
          variable->name, getenv(variable->name), launcher_library_name());
  return true;
}

const char *launcher_library_name(void) {
  static char name[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  MPI_Get_library_version(name, &length);
  name[strcspn(name, ",\n")] = '\0';
  char *end = name;
  for (const char *next = name; *next; next++)
    if (!isspace((unsigned char)*next))
      *end++ = *next;
    else if (end > name && end[-1] != ' ')
      *end++ = ' ';
  *end = '\0';
  return name;
}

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
    execvp(command[0], command);
  }
  fprintf(stderr, "mpilua: cannot start %s: %s\n", head[0], strerror(errno));
  free(command);
}
