/* Descriptors are found in /proc. Those of MPI and its launcher stay open, but close on exec. */
#include "core/support/hydra.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "core/support/fatal.h"

enum { INTEL_READ_SIZE = 1 << 14 };

static Buffer earlier; /* the descriptors from before MPI */
static bool is_prepared;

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

/* The process that made a pair of sockets, or 0. */
static pid_t maker_of(int descriptor) {
  struct ucred peer;
  socklen_t size = sizeof peer;
  return getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : 0;
}

/* It is a pipe under MPICH's Hydra, and a socket under Intel's. */
bool hydra_serves_input(void) {
  const char *connection = getenv("PMI_FD");
  if (!connection || !getenv("MPI_LOCALRANKID")) return false;
  pid_t hydra = maker_of((int)strtol(connection, NULL, 10));
  struct stat input;
  if (hydra == 0 || fstat(STDIN_FILENO, &input) != 0) return false;
  return S_ISFIFO(input.st_mode) ? has_open(hydra, &input) : maker_of(STDIN_FILENO) == hydra;
}

/* Intel's Hydra reads 16 KiB at a time, and would cut a longer backlog in the middle of a line. */
static void limit_backlog(void) {
  if (!getenv("PMI_FD") || !getenv("I_MPI_HYDRA_UUID")) return;
  fcntl(STDOUT_FILENO, F_SETPIPE_SZ, INTEL_READ_SIZE);
  fcntl(STDERR_FILENO, F_SETPIPE_SZ, INTEL_READ_SIZE);
}

/* With these, an MPI program that the script runs would take itself for this rank, and hang. */
static void forget_connection(void) {
  static const char *const names[] = {"PMI_FD",   "PMI_PORT", "PMI_ID",
                                      "PMI_RANK", "PMI_SIZE", "HYDI_CONTROL_FD"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) unsetenv(names[i]);
}

static void for_each_descriptor(void (*visit)(int)) {
  DIR *descriptors = opendir("/proc/self/fd");
  if (!descriptors) return;
  for (const struct dirent *entry = NULL; (entry = readdir(descriptors));) {
    int descriptor = (int)strtol(entry->d_name, NULL, 10);
    if (descriptor > STDERR_FILENO && descriptor != dirfd(descriptors)) visit(descriptor);
  }
  closedir(descriptors);
}

static void note_earlier(int descriptor) {
  fatal_check_memory(buffer_append(&earlier, &descriptor, sizeof descriptor));
}

void hydra_prepare(void) {
  is_prepared = true;
  for_each_descriptor(note_earlier);
}

static bool is_opened_by_mpi(int descriptor) {
  const int *all = (const int *)earlier.data;
  for (size_t i = 0; i < earlier.size / sizeof *all; i++)
    if (all[i] == descriptor) return false;
  return is_prepared;
}

/* As a shell passes on `<(command)`, which a script may hand to a program in turn. */
static bool is_named_in_arguments(int descriptor) {
  FILE *arguments = fopen("/proc/self/cmdline", "re");
  if (!arguments) return false;
  char name[32];
  snprintf(name, sizeof name, "/fd/%d", descriptor);
  bool is_named = false;
  char *word = NULL;
  for (size_t capacity = 0; !is_named && getdelim(&word, &capacity, '\0', arguments) > 0;)
    is_named = strlen(word) >= strlen(name) && !strcmp(strchr(word, '\0') - strlen(name), name);
  free(word);
  fclose(arguments);
  return is_named;
}

/* Hydra leaks its own pipes and sockets into each rank, and waits until all have been closed. What
 * has no file type, as an epoll instance, is no user's either. */
static bool is_from_launcher(int descriptor) {
  struct stat file;
  if ((!getenv("PMI_FD") && !getenv("PMI_PORT")) || fstat(descriptor, &file) != 0) return false;
  if (S_ISFIFO(file.st_mode)) return !is_named_in_arguments(descriptor);
  return S_ISSOCK(file.st_mode) || (file.st_mode & S_IFMT) == 0;
}

static void withhold(int descriptor) {
  if (is_opened_by_mpi(descriptor) || is_from_launcher(descriptor))
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

void hydra_tidy_up(void) {
  limit_backlog();
  for_each_descriptor(withhold);
  buffer_free(&earlier);
  forget_connection();
}
