/* The supervisor has a session of its own and adopts the job's orphans. It learns that the front
 * end has gone from a socket between them, which the kernel closes. */
#include "launch/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descendants.h"
#include "launch/connection.h"
#include "launch/signals.h"

/* Time for the launcher to end the ranks on other hosts, which only it can reach. */
static const double GRACE_SECONDS = 2;

static int exit_status(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

static bool has_ended(pid_t launcher, int *wait_status) {
  pid_t ended = 0;
  while ((ended = waitpid(-1, wait_status, WNOHANG)) > 0)
    if (ended == launcher) return true;
  return false;
}

static int supervise(pid_t launcher, int link) {
  int wait_status = 0;
  do {
    if (has_ended(launcher, &wait_status)) return exit_status(wait_status);
  } while (!signals_take(SIGTERM) && !signals_poll(&link, 1, -1));
  kill(launcher, SIGTERM);
  double deadline = clock_seconds() + GRACE_SECONDS;
  while (!has_ended(launcher, &wait_status) && clock_seconds() < deadline)
    signals_poll(NULL, 0, 100);
  return 128 + SIGTERM;
}

static _Noreturn void become_launcher(const Launch *launch, int output, int errors) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  launcher_exec(launch);
  _exit(1);
}

/* Until its exec, the child would swallow a SIGTERM in our handler. */
static pid_t fork_launcher(void) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &previous);
  pid_t child = fork();
  if (child == 0) signal(SIGTERM, SIG_DFL);
  sigprocmask(SIG_SETMASK, &previous, NULL);
  return child;
}

static int run_job(const Launch *launch, int link, int output, int errors) {
  setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  signals_catch(SIGCHLD, false);
  signals_catch(SIGTERM, false);
  pid_t launcher = fork_launcher();
  if (launcher == 0) become_launcher(launch, output, errors);
  if (launcher < 0) {
    perror("mpilua: cannot start the launcher");
    return 1;
  }
  int status = supervise(launcher, link);
  descendants_kill();
  return status;
}

bool supervisor_start(Supervisor *supervisor, const Launch *launch,
                      const struct sockaddr_un *socket) {
  int link[2];
  int output[2];
  int errors[2];
  pid_t process = -1;
  signal(SIGCHLD, SIG_DFL); /* where it is ignored, no exit status is kept */
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) != 0 ||
      pipe2(output, O_CLOEXEC) != 0 || pipe2(errors, O_CLOEXEC) != 0 || (process = fork()) < 0) {
    perror("mpilua: cannot start the launcher");
    connection_remove(socket);
    return false;
  }
  if (process == 0) {
    /* The reading ends stay open here, lest SIGPIPE kill the launcher while it ends the job. */
    close(link[0]);
    int status = run_job(launch, link[1], output[1], errors[1]);
    connection_remove(socket);
    _exit(status);
  }
  close(link[1]);
  close(output[1]);
  close(errors[1]);
  *supervisor = (Supervisor){process, link[0], output[0], errors[0]};
  return true;
}

int supervisor_finish(Supervisor *supervisor) {
  close(supervisor->link);
  int wait_status = 0;
  while (waitpid(supervisor->process, &wait_status, 0) < 0)
    if (errno != EINTR) return 1;
  return exit_status(wait_status);
}
