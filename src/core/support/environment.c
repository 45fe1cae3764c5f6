/* Every launcher leaves variables of its own in the environment, which tell the size of the job.
 * What is particular to one launcher is in hydra.c and slurm.c. */
#include "core/support/environment.h"

#include <ctype.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/support/hydra.h"
#include "core/support/slurm.h"

typedef struct {
  const char *name; /* NULL if there is no launcher */
  long alone;       /* its value in a job of one rank */
  bool is_from_srun;
} Variable;

/* The nearest launcher comes first, as Hydra and Open MPI start their helpers through srun. Slurm's
 * count is better than its PMIX_RANK, which tells task 0 nothing. */
static Variable find_variable(void) {
  if (getenv("OMPI_COMM_WORLD_SIZE")) return (Variable){"OMPI_COMM_WORLD_SIZE", 1, false};
  if (getenv("PMI_SIZE")) return (Variable){"PMI_SIZE", 1, slurm_serves_pmi()};
  if (getenv("PMIX_RANK") && !slurm_serves_pmix()) return (Variable){"PMIX_RANK", 0, false};
  return (Variable){slurm_is_task() ? "SLURM_STEP_NUM_TASKS" : NULL, 1, true};
}

static bool tells_of_others(Variable variable) {
  const char *value = variable.name ? getenv(variable.name) : NULL;
  return value && strtol(value, NULL, 10) > variable.alone;
}

void environment_drop_inherited(void) {
  if (!slurm_is_task()) slurm_forget_connection();
}

bool environment_has_launcher(void) {
  Variable variable = find_variable();
  return !variable.is_from_srun || tells_of_others(variable);
}

#ifdef OPEN_MPI
#define USUAL_PROTOCOL "pmix"
#else
#define USUAL_PROTOCOL "pmi2"
#endif

bool environment_report_mismatch(const char *prefix) {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  Variable variable = find_variable();
  if (size > 1 || !tells_of_others(variable)) return false;
  const char *cause = "another MPI's launcher";
  const char *remedy = "'mpilua -n N'";
  if (variable.is_from_srun) {
    cause = "srun without this MPI's protocol";
    remedy = "'srun --mpi=" USUAL_PROTOCOL "', another of 'srun --mpi=list'";
  }
  fprintf(stderr,
          "%sstarted by %s: %s is %s, yet MPI sees a single rank. Use %s, or the launcher that "
          "belongs to %s\n",
          prefix, cause, variable.name, getenv(variable.name), remedy, environment_library_name());
  return true;
}

void environment_prepare(void) {
  environment_drop_inherited();
  hydra_prepare();
}

/* For the ranks after the first, Hydra's input has no data and no end, and srun's is a copy of rank
 * 0's. One that a wrapper script has set up stays. */
static void end_input(void) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0 || !(hydra_serves_input() || slurm_drain_input())) return;
  int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (nothing < 0) return;
  dup2(nothing, STDIN_FILENO);
  close(nothing);
}

void environment_tidy_up(void) {
  end_input();
  hydra_tidy_up();
  slurm_claim_step();
}

const char *environment_library_name(void) {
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
