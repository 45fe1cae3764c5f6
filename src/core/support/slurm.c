/* SLURM_TASK_PID names the process that Slurm started. What it holds open is read from /proc. */
#include "core/support/slurm.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char CLAIM_VARIABLE[] = "MPILUA_SLURM_STEP";

static const char *text_of(const char *variable) {
  const char *value = getenv(variable);
  return value ? value : "";
}

static long number_of(const char *variable) {
  return strtol(text_of(variable), NULL, 10);
}

static bool find_in_task(long descriptor, struct stat *file) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%ld/fd/%ld", number_of("SLURM_TASK_PID"), descriptor);
  return stat(path, file) == 0;
}

static bool is_from_task(long descriptor, mode_t type) {
  struct stat ours;
  struct stat theirs;
  return fstat((int)descriptor, &ours) == 0 && (ours.st_mode & S_IFMT) == type &&
         find_in_task(descriptor, &theirs) && ours.st_dev == theirs.st_dev &&
         ours.st_ino == theirs.st_ino;
}

/* Unlike a wrapper script, an interactive shell ignores the signals of job control. */
static bool task_controls_jobs(void) {
  char line[256];
  snprintf(line, sizeof line, "/proc/%ld/status", number_of("SLURM_TASK_PID"));
  FILE *status = fopen(line, "re");
  if (!status) return false;
  unsigned long long ignored = 0;
  while (fgets(line, sizeof line, status))
    if (strncmp(line, "SigIgn:", strlen("SigIgn:")) == 0)
      ignored = strtoull(line + strlen("SigIgn:"), NULL, 16);
  fclose(status);
  return ignored >> (SIGTSTP - 1) & ignored >> (SIGTTOU - 1) & 1;
}

/* A step that is started from the shell inherits SLURM_PTY_PORT, but has pipes for input. */
static bool is_typed_into_shell(void) {
  struct stat input;
  return getenv("SLURM_PTY_PORT") && number_of("SLURM_PROCID") == 0 &&
         find_in_task(STDIN_FILENO, &input) && S_ISCHR(input.st_mode) &&
         number_of("SLURM_TASK_PID") != getpid() && task_controls_jobs();
}

static const char *step_name(void) {
  static char name[64];
  snprintf(name, sizeof name, "%s.%s", text_of("SLURM_JOB_ID"), text_of("SLURM_STEP_ID"));
  return name;
}

static bool is_below_rank(void) {
  return strcmp(text_of(CLAIM_VARIABLE), step_name()) == 0;
}

bool slurm_is_task(void) {
  return getenv("SLURM_STEP_NUM_TASKS") && !is_below_rank() && !is_typed_into_shell();
}

bool slurm_serves_pmi(void) {
  return getenv("PMI_FD") && is_from_task(number_of("PMI_FD"), S_IFSOCK);
}

bool slurm_serves_pmix(void) {
  return strncmp(text_of("PMIX_NAMESPACE"), "slurm.", strlen("slurm.")) == 0;
}

/* Removing a variable may move the others, so the search starts again. */
static void unset_all(const char *prefix) {
  for (char **entry = environ; *entry;) {
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
    bool is_removed =
        strncmp(name, prefix, strlen(prefix)) == 0 && getenv(name) && unsetenv(name) == 0;
    entry = is_removed ? environ : entry + 1;
  }
}

void slurm_forget_connection(void) {
  if (slurm_serves_pmi()) unset_all("PMI_");
  if (slurm_serves_pmix()) unset_all("PMIX_");
}

static void *read_to_end(void *descriptor) {
  char unused[4096];
  while (read(*(int *)descriptor, unused, sizeof unused) > 0) continue;
  close(*(int *)descriptor);
  return NULL;
}

bool slurm_drain_input(void) {
  static int input;
  if (!is_from_task(STDIN_FILENO, S_IFIFO)) return false;
  input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  if (pthread_create(&thread, NULL, read_to_end, &input) == 0) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return true;
}

long slurm_tasks_on_offer(void) {
  if (is_below_rank() || (getenv("SLURM_STEP_ID") && !is_typed_into_shell())) return 0;
  if (getenv("SLURM_NTASKS")) return number_of("SLURM_NTASKS");
  int per_node = getenv("SLURM_NTASKS_PER_NODE") ? (int)number_of("SLURM_NTASKS_PER_NODE") : 1;
  return (long)per_node * (int)number_of("SLURM_JOB_NUM_NODES");
}

void slurm_claim_step(void) {
  if (getenv("SLURM_JOB_ID")) setenv(CLAIM_VARIABLE, step_name(), 1);
}

void slurm_share_step(void) {
  if (getenv("SLURM_STEP_ID")) setenv("SLURM_OVERLAP", "1", 0);
}
