#include "host/launcher.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/job.h"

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

static bool has_open(pid_t process, const struct stat *file) {
  char path[32];
  snprintf(path, sizeof path, "/proc/%d/fd", (int)process);
  DIR *descriptors = opendir(path);
  if (!descriptors) return false;
  bool found = false;
  struct stat other;
  for (const struct dirent *entry = NULL; !found && (entry = readdir(descriptors));)
    found = fstatat(dirfd(descriptors), entry->d_name, &other, 0) == 0 &&
            other.st_dev == file->st_dev && other.st_ino == file->st_ino;
  closedir(descriptors);
  return found;
}

/* As opposed to one that a wrapper script has set up for this rank. */
static bool has_pipe_from_hydra(void) {
  const char *connection = getenv("PMI_FD");
  if (!connection || !getenv("MPI_LOCALRANKID")) return false;
  struct stat input;
  if (fstat(STDIN_FILENO, &input) != 0 || !S_ISFIFO(input.st_mode)) return false;
  struct ucred hydra;
  socklen_t size = sizeof hydra;
  int descriptor = (int)strtol(connection, NULL, 10);
  return getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &hydra, &size) == 0 &&
         has_open(hydra.pid, &input);
}

/* Hydra gives the ranks after the first a pipe with no data and no end. */
static void end_input(void) {
  if (job.rank == 0 || !has_pipe_from_hydra()) return;
  int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (nothing < 0) return;
  dup2(nothing, STDIN_FILENO);
  close(nothing);
}

/* With these, an MPI program that the script runs would take itself for this rank, and hang. */
static void forget_connection(void) {
  static const char *const names[] = {"PMI_FD", "PMI_PORT", "PMI_ID", "PMI_RANK", "PMI_SIZE"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) unsetenv(names[i]);
}

void launcher_tidy_up(void) {
  end_input();
  forget_connection();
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
