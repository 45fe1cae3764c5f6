#include "host/interrupt.h"

#include <errno.h>
#include <lauxlib.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "host/failure.h"
#include "host/job.h"
#include "host/pause.h"

enum { NANOSECONDS_FOR_RANK_0 = 250000000 };

static atomic_bool is_enabled;
static atomic_bool has_come;

/* A signal handler cannot confer with other ranks, so rank 0 speaks for all. */
static _Noreturn void end_job_from_handler(const char *message) {
  if (job.rank > 0)
    nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_FOR_RANK_0}, NULL);
  else if (*message)
    dprintf(STDERR_FILENO, "mpilua: %s\n", message);
  failure_end_job_now(STATUS_INTERRUPTED);
}

static void end_job(const Pause *pause) {
  char message[SITE_SIZE + 32] = "";
  if (*pause->site.place) snprintf(message, sizeof message, "interrupted at %s", pause->site.place);
  if (pause->is_forced) end_job_from_handler(message);
  failure_end_job(STATUS_INTERRUPTED, message, "");
}

static void on_interrupt(int signal_number) {
  (void)signal_number;
  if (!atomic_exchange(&has_come, true) && is_enabled) pause_request(end_job);
}

void interrupt_catch(void) {
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, NULL);
}

void interrupt_enable(void) {
  is_enabled = true;
  if (has_come) pause_request(end_job);
}

int interrupt_lua_execute(lua_State *L) {
  if (lua_isnoneornil(L, 1)) {
    lua_pushboolean(L, access("/bin/sh", X_OK) == 0);
    return 1;
  }
  char *words[] = {"sh", "-c", (char *)luaL_checkstring(L, 1), NULL};
  pid_t child = 0;
  errno = posix_spawn(&child, "/bin/sh", NULL, NULL, words, environ);
  int status = 0;
  if (errno || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) return luaL_execresult(L, -1);
  errno = 0;
  return luaL_execresult(L, status);
}
