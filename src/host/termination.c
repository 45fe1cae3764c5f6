/* A signal only demands an interrupt. That ends the job as an error would, and says where. */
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
#include "host/position.h"
#include "launch/job.h"
#include "prompt/interrupt.h"

static const struct timespec TIME_FOR_RANK_0 = {.tv_nsec = 250000000};
static const struct timespec TIME_FOR_REPORT = {.tv_sec = 1};

static atomic_bool is_enabled;
static atomic_int first_signal;
static struct sigaction inherited_hangup;

/* A signal handler cannot wait for other ranks, so rank 0 reports for all. */
static _Noreturn void end_interrupted(Interrupt interrupt) {
  Site site = interrupt_site(interrupt);
  char message[sizeof(Position)] = "";
  if (*site.place) {
    snprintf(message, sizeof message, "interrupted at %s", site.place);
    position_add_task(message, sizeof message);
  }
  if (!interrupt.is_forced) failure_end_job(STATUS_INTERRUPTED, message, "");
  if (job.rank > 0)
    nanosleep(&TIME_FOR_RANK_0, NULL);
  else if (*message)
    dprintf(STDERR_FILENO, "mpilua: %s\n", message);
  failure_end_job_now(STATUS_INTERRUPTED);
}

/* A rank that cannot take part in the common report writes its own line. */
static _Noreturn void end_terminated(Interrupt interrupt) {
  static const char message[] = "terminated by SIGTERM";
  if (!interrupt.is_forced) failure_end_job_with_positions(STATUS_TERMINATED, message, interrupt);
  dprintf(STDERR_FILENO, "mpilua: rank %d: %s, %s\n", job.rank, message,
          position_at(interrupt).text);
  failure_set_deadline(STATUS_TERMINATED);
  fflush(NULL);
  if (job.size > 1) nanosleep(&TIME_FOR_REPORT, NULL);
  failure_end_job_now(STATUS_TERMINATED);
}

static void end_job(Interrupt interrupt) {
  if (first_signal == SIGINT) end_interrupted(interrupt);
  if (first_signal == SIGTERM) end_terminated(interrupt);
}

static void on_signal(int number) {
  if (is_enabled && !job_is_rank()) {
    signal(number, SIG_DFL);
    raise(number);
  } else if (atomic_compare_exchange_strong(&first_signal, &(int){0}, number) && is_enabled) {
    interrupt_demand();
  }
}

static const struct sigaction catching = {.sa_handler = on_signal, .sa_flags = SA_RESTART};

void termination_catch(void) {
  sigaction(SIGINT, &catching, NULL);
}

void termination_enable(void) {
  interrupt_add_handler(end_job);
  is_enabled = true;
  struct sigaction inherited;
  sigaction(SIGTERM, NULL, &inherited);
  if (inherited.sa_handler != SIG_IGN) sigaction(SIGTERM, &catching, NULL);
  if (first_signal) interrupt_demand();
}

void termination_disable(void) {
  signal(SIGINT, SIG_IGN);
  signal(SIGTERM, SIG_DFL);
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
  interrupt_poll(); /* a loop of commands uses hardly any processor time of its own */
  errno = 0;
  return luaL_execresult(L, status);
}
