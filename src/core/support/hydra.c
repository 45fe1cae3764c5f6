#include "core/support/hydra.h"

#include <dirent.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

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
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0 || !has_pipe_from_hydra()) return;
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

void hydra_tidy_up(void) {
  end_input();
  forget_connection();
}
