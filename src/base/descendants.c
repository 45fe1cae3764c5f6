#include "base/descendants.h"

#include <dirent.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/wait.h>

static bool is_child(pid_t process) {
  siginfo_t unused;
  return waitid(P_PID, (id_t)process, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* False if there was none. */
static bool kill_children(void) {
  DIR *processes = opendir("/proc");
  if (!processes) return false;
  bool found = false;
  for (const struct dirent *entry = NULL; (entry = readdir(processes));) {
    pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
    if (process > 0 && is_child(process) && kill(process, SIGKILL) == 0) found = true;
  }
  closedir(processes);
  return found;
}

/* False if no child is left. */
static bool reap(void) {
  pid_t ended = 0;
  while ((ended = waitpid(-1, NULL, WNOHANG)) > 0) continue;
  return ended == 0;
}

void descendants_kill(void) {
  while (reap() && kill_children()) wait(NULL);
}
