/* Who descends from whom, and who runs this program, is read from /proc. */
#include "launch/processes.h"

#include <dirent.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* 0 if there is none. */
static pid_t parent_of(pid_t process) {
  char text[256];
  snprintf(text, sizeof text, "/proc/%d/stat", (int)process);
  FILE *file = fopen(text, "re");
  if (!file) return 0;
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  const char *name_end = strrchr(text, ')'); /* "PID (NAME) STATE PARENT ..." */
  return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

static bool runs_this_program(pid_t process) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/exe", (int)process);
  struct stat theirs;
  struct stat ours;
  return stat(path, &theirs) == 0 && stat("/proc/self/exe", &ours) == 0 &&
         theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
}

static bool is_rank(pid_t process, pid_t ancestor) {
  pid_t above = runs_this_program(process) ? parent_of(process) : 0;
  while (above > 0 && above != ancestor) above = parent_of(above);
  return above == ancestor;
}

static bool is_below_a_rank(pid_t process, pid_t ancestor) {
  bool passed_a_rank = false;
  for (pid_t above = parent_of(process); above > 0; above = parent_of(above)) {
    if (above == ancestor) return passed_a_rank;
    passed_a_rank = passed_a_rank || runs_this_program(above);
  }
  return false;
}

static void signal_each(bool (*related)(pid_t, pid_t), pid_t ancestor, int number) {
  DIR *processes = opendir("/proc");
  if (!processes) return;
  for (const struct dirent *entry = NULL; (entry = readdir(processes));) {
    pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
    if (process > 0 && related(process, ancestor)) kill(process, number);
  }
  closedir(processes);
}

void processes_interrupt_programs(pid_t ancestor) {
  signal_each(is_rank, ancestor, PROCESSES_WARNING);
  signal_each(is_below_a_rank, ancestor, SIGINT);
}
