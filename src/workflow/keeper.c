#include "workflow/keeper.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/descendants.h"

/* A process that is stuck in the kernel, as on a dead file server, must not hold up the rank. */
static const double SECONDS_TO_STOP = 2;

static Buffer unreaped; /* the pids of keepers that were still at work when we let go of them */

void keeper_each_descriptor(void (*visit)(int, int), int spared) {
  DIR *descriptors = opendir("/proc/self/fd");
  if (!descriptors) return;
  for (const struct dirent *entry = NULL; (entry = readdir(descriptors));) {
    int descriptor = (int)strtol(entry->d_name, NULL, 10);
    if (descriptor > STDERR_FILENO && descriptor != dirfd(descriptors)) visit(descriptor, spared);
  }
  closedir(descriptors);
}

static void close_unless_spared(int descriptor, int spared) {
  if (descriptor != spared) close(descriptor);
}

/* Under the rank's name and command line, `killall` and `pkill -f` would take the keeper too. */
static void change_name(void) {
  static const char name[] = "keeper";
  prctl(PR_SET_NAME, name);
  char text[4096];
  int file = open("/proc/self/cmdline", O_RDONLY);
  if (file < 0) return;
  ssize_t size = read(file, text, sizeof text - 1);
  close(file);
  if (size < (ssize_t)sizeof name) return;
  text[size] = '\0';
  if (strcmp(text, program_invocation_name) == 0)
    strncpy(program_invocation_name, name, (size_t)size);
}

/* False if no child is left. */
static bool reap(KeeperRecord *record) {
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
    if (ended != record->child || record->has_ended) continue;
    record->wait_status = status;
    record->has_ended = true;
  }
  return ended == 0;
}

/* All signals are blocked. A child's end, the rank's death and its word all come as SIGCHLD. */
static void await_news(double seconds) {
  sigset_t news;
  sigemptyset(&news);
  sigaddset(&news, SIGCHLD);
  sigtimedwait(&news, NULL, &(struct timespec){.tv_nsec = (long)(fmin(seconds, 0.9) * 1e9)});
}

static void keep(KeeperRecord *record, pid_t rank, int notice, double deadline) {
  bool has_told = false;
  while (reap(record) && getppid() == rank && !record->must_stop) {
    if (record->has_ended && !has_told) has_told = write(notice, "", 1) == 1;
    double left = deadline - clock_seconds();
    if (left <= 0) {
      record->timed_out = !record->has_ended;
      break;
    }
    await_news(left);
  }
  /* At one stroke, so that no shell sees its command die and goes on to the next. */
  if (!record->has_ended) kill(-record->child, SIGKILL);
  descendants_kill();
}

static void become_child(pid_t keeper) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != keeper) _exit(EXIT_FAILURE);
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
      signal(number, SIG_DFL);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Returns only in the child. The keeper holds on to the rank's output, for which launchers wait. */
static void become_keeper(KeeperRecord *record, pid_t rank, int notice, double seconds) {
  setsid();
  signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGCHLD);
  pid_t keeper = getpid();
  pid_t child = fork();
  if (child == 0) {
    close(notice);
    become_child(keeper);
    return;
  }
  if (child < 0) {
    snprintf(record->complaint, sizeof record->complaint, "%s", strerror(errno));
    _exit(EXIT_FAILURE);
  }
  setpgid(child, child);
  record->child = child;
  keeper_each_descriptor(close_unless_spared, notice);
  change_name();
  keep(record, rank, notice, clock_seconds() + seconds);
  _exit(EXIT_SUCCESS);
}

static void reap_earlier_keepers(void) {
  pid_t *keepers = (pid_t *)(void *)unreaped.data;
  size_t left = 0;
  for (size_t i = 0; i < unreaped.size / sizeof *keepers; i++)
    if (waitpid(keepers[i], NULL, WNOHANG) == 0) keepers[left++] = keepers[i];
  unreaped.size = left * sizeof *keepers;
}

/* No handler of the rank's may run in the new process: it could call MPI. */
static pid_t fork_with_signals_blocked(void) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pid_t process = fork();
  if (process != 0) pthread_sigmask(SIG_SETMASK, &before, NULL);
  return process;
}

int keeper_fork(Keeper *keeper, double seconds) {
  reap_earlier_keepers();
  KeeperRecord *record =
      mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (record == MAP_FAILED) return -1;
  record->wait_status = SIGKILL; /* how the child ends unless it is seen to end otherwise */
  int notice[2] = {-1, -1};
  pid_t rank = getpid();
  pid_t process = pipe2(notice, O_CLOEXEC) == 0 ? fork_with_signals_blocked() : -1;
  if (process < 0) {
    int error = errno;
    for (int end = 0; end < 2 && notice[end] >= 0; end++) close(notice[end]);
    munmap(record, sizeof *record);
    errno = error;
    return -1;
  }
  *keeper = (Keeper){record, process, rank, notice[0]};
  close(notice[process == 0 ? 0 : 1]);
  if (process == 0) become_keeper(record, rank, notice[1], seconds);
  return process != 0;
}

int keeper_push_ending(lua_State *L, const Keeper *keeper) {
  int status = keeper->record->wait_status;
  lua_pushinteger(L, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  if (WIFEXITED(status))
    lua_pushnil(L);
  else
    lua_pushinteger(L, WTERMSIG(status));
  lua_pushboolean(L, keeper->record->timed_out);
  return 3;
}

static bool await_exit(const Keeper *keeper, double seconds) {
  double deadline = clock_seconds() + seconds;
  struct pollfd hang_up = {.fd = keeper->notice};
  while (poll(&hang_up, 1, seconds > 0 ? 100 : 0) <= 0)
    if (clock_seconds() >= deadline) return false;
  return true;
}

static void let_go(Keeper *keeper, double seconds) {
  int status = 0;
  if (!await_exit(keeper, seconds))
    buffer_append(&unreaped, &keeper->process, sizeof keeper->process);
  else
    TEMP_FAILURE_RETRY(waitpid(keeper->process, &status, 0));
  /* Someone has killed the keeper, so the group is all that can still be found. */
  if (WIFSIGNALED(status) && keeper->record->child > 0) kill(-keeper->record->child, SIGKILL);
  close(keeper->notice);
  munmap(keeper->record, sizeof *keeper->record);
  *keeper = (Keeper){0};
}

/* A fork of the owner has a copy of the Keeper, and must leave the processes alone. */
static bool is_ours(const Keeper *keeper) {
  return keeper->record && keeper->owner == getpid();
}

void keeper_stop(Keeper *keeper) {
  if (!is_ours(keeper)) return;
  keeper->record->must_stop = true;
  kill(keeper->process, SIGCHLD);
  let_go(keeper, SECONDS_TO_STOP);
}

void keeper_release(Keeper *keeper) {
  if (is_ours(keeper)) let_go(keeper, 0);
}
