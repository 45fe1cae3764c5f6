/* A signal only demands an interrupt. That ends the job as an error would, with the line. */
#include "host/termination.h"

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
#include "launch/job.h"
#include "prompt/interrupt.h"

enum { NANOSECONDS_FOR_RANK_0 = 250000000 };

static atomic_bool is_enabled;
static atomic_bool has_come;
static struct sigaction inherited_hangup;

/* A signal handler cannot wait for other ranks, so rank 0 reports for all. */
static _Noreturn void end_job_from_handler(const char *message) {
  if (job.rank > 0)
    nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_FOR_RANK_0}, NULL);
  else if (*message)
    dprintf(STDERR_FILENO, "mpilua: %s\n", message);
  failure_end_job_now(STATUS_INTERRUPTED);
}

static void end_job(Interrupt interrupt) {
  if (!has_come) return;
  Site site = interrupt_site(interrupt);
  char message[SITE_SIZE + 32] = "";
  if (*site.place) snprintf(message, sizeof message, "interrupted at %s", site.place);
  if (interrupt.is_forced) end_job_from_handler(message);
  failure_end_job(STATUS_INTERRUPTED, message, "");
}

static void on_signal(int number) {
  (void)number;
  if (!atomic_exchange(&has_come, true) && is_enabled) interrupt_demand();
}

void termination_catch(void) {
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
}

void termination_enable(void) {
  interrupt_add_handler(end_job);
  is_enabled = true;
  if (has_come) interrupt_demand();
}

static void note_hangup(void) {
  sigaction(SIGHUP, NULL, &inherited_hangup);
}

/* The only code that runs before the constructors of shared libraries. */
__attribute__((used, section(".preinit_array"))) static void (*const first)(void) = note_hangup;

void termination_restore_hangup(void) {
  sigaction(SIGHUP, &inherited_hangup, NULL);
}

int termination_lua_execute(lua_State *L) {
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
