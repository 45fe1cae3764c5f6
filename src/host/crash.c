/* The handler writes one line, puts back the handler from before, and lets the signal come again.
 */
#include "host/crash.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/pipe.h"
#include "launch/job.h"
#include "launch/relay.h"
#include "workflow/task_watch.h"

static struct {
  int number;
  const char *name;
  struct sigaction previous;
} faults[] = {{.number = SIGSEGV, .name = "SIGSEGV"},
              {.number = SIGBUS, .name = "SIGBUS"},
              {.number = SIGFPE, .name = "SIGFPE"},
              {.number = SIGILL, .name = "SIGILL"},
              {.number = SIGABRT, .name = "SIGABRT"}};

static void name_task(const char *signal_name) {
  char task[TASK_NAME_SIZE];
  if (!job_is_rank() || !task_watch_current(task)) return;
  char line[TASK_NAME_SIZE + 64];
  snprintf(line, sizeof line, "mpilua: rank %d: crashed with %s, in %s\n", job.rank, signal_name,
           task);
  relay_write(STDERR_FILENO, line, strlen(line));
  pipe_wait_until_read(STDERR_FILENO);
}

static void on_fault(int number, siginfo_t *cause, void *unused) {
  (void)unused;
  size_t i = 0;
  while (faults[i].number != number) i++;
  name_task(faults[i].name);
  sigaction(number, &faults[i].previous, NULL);
  /* A faulting instruction runs again by itself, and so keeps its address for the next handler. */
  if (cause->si_code <= 0) raise(number);
}

void crash_catch(void) {
  static char spare_stack[1 << 16]; /* for when the stack itself has overflowed */
  stack_t present;
  if (sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE))
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
    sigaction(faults[i].number, &action, &faults[i].previous);
}
