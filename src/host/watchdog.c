/* A rank that has waited too long alarms rank 0, which asks every rank where it is, prints the
 * answers and ends the job. If rank 0 does not stir, the rank does all that itself. */
#include "host/watchdog.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"
#include "host/position.h"
#include "host/reports.h"
#include "host/sites.h"
#include "host/stall.h"
#include "launch/job.h"
#include "launch/output.h"
#include "prompt/interrupt.h"

enum { NANOSECONDS_PER_LOOK = 50000000, NANOSECONDS_PER_NAP = 2000000 };
static const double SECONDS_FOR_MAIN_THREAD = 1;
static const double SECONDS_FOR_ANSWERS = 3;
static const double SECONDS_FOR_RANK_0 = 3;

typedef struct {
  Site last; /* the call that is open, or else the latest */
  bool is_in_call;
  bool has_ended;
} Activity;

typedef enum { STEP_NONE, STEP_ASKED, STEP_LOCATED, STEP_FLUSHED } Step;

static double limit;
static pthread_t thread;
static sem_t stop;
static pthread_mutex_t activity_lock = PTHREAD_MUTEX_INITIALIZER;
static Activity activity;
static Position position; /* where the main thread was interrupted */
static _Atomic Step main_thread_step;

void watchdog_begin_call(const char *call, const char *place) {
  pthread_mutex_lock(&activity_lock);
  sites_fill(&activity.last, call, place);
  activity.is_in_call = true;
  pthread_mutex_unlock(&activity_lock);
}

void watchdog_end_call(void) {
  pthread_mutex_lock(&activity_lock);
  activity.is_in_call = false;
  pthread_mutex_unlock(&activity_lock);
}

void watchdog_end_script(void) {
  pthread_mutex_lock(&activity_lock);
  activity.has_ended = true;
  pthread_mutex_unlock(&activity_lock);
}

/* Returns for how long the script has been waiting for another rank, or a negative number. */
static double look(Activity *now) {
  pthread_mutex_lock(&activity_lock);
  *now = activity;
  double since = counters.waiting_since;
  pthread_mutex_unlock(&activity_lock);
  return now->is_in_call && !now->has_ended && since > 0 ? clock_seconds() - since : -1;
}

/* This thread may not use the wait loop, which works on the main thread's requests. */
static bool nap_until(double deadline) {
  nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_PER_NAP}, NULL);
  return clock_seconds() < deadline;
}

static void report_main_thread(Interrupt interrupt) {
  if (main_thread_step != STEP_ASKED) return;
  position = position_at(interrupt);
  main_thread_step = STEP_LOCATED;
  fflush(NULL);
  main_thread_step = STEP_FLUSHED;
}

/* Has the main thread flush its files, and returns whether it has told where it is. */
static bool ask_main_thread(void) {
  main_thread_step = STEP_ASKED;
  interrupt_demand();
  double deadline = clock_seconds() + SECONDS_FOR_MAIN_THREAD;
  while (main_thread_step != STEP_FLUSHED && nap_until(deadline)) continue;
  return main_thread_step != STEP_ASKED;
}

static void describe_self(Buffer *reports) {
  Activity now;
  bool is_waiting = look(&now) >= 0;
  bool is_located = ask_main_thread();
  Position own = {.awaited = is_waiting ? counters.awaited : AWAITED_UNKNOWN};
  if (is_waiting)
    snprintf(own.text, sizeof own.text, "waiting in %s at %s", now.last.name, now.last.place);
  else if (*now.last.name)
    snprintf(own.text, sizeof own.text, "%s, last in %s at %s", now.has_ended ? "ended" : "busy",
             now.last.name, now.last.place);
  else
    snprintf(own.text, sizeof own.text, "%s", now.has_ended ? "ended" : "busy");
  position_add_task(own.text, sizeof own.text);
  if (is_located && position.has_line && !is_waiting && !now.has_ended) own = position;
  reports_add(reports, (Report){job.rank, own.awaited, own.text, NULL});
}

static _Noreturn void inquire(int alarmed) {
  static Buffer reports;
  job_notify_others(TAG_TIMEOUT_QUESTION);
  double deadline = clock_seconds() + SECONDS_FOR_ANSWERS;
  describe_self(&reports);
  int missing = job.size - 1;
  while (missing > 0 && nap_until(deadline))
    for (MPI_Status status; job_probe(MPI_ANY_SOURCE, TAG_TIMEOUT_ANSWER, &status); missing--) {
      MPI_Request request = job_start_receive(&reports, &status);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
  fprintf(stderr, "mpilua: time-out: rank %d has waited for %g s\n", alarmed, limit);
  stall_add_silent_ranks(&reports);
  stall_print(&reports);
  output_close();
  if (missing == 0) job_exit_all(STATUS_ERROR);
  /* Not fatal_abort: it flushes all files, and the main thread may be stuck holding one. */
  MPI_Abort(MPI_COMM_WORLD, STATUS_ERROR);
  fatal_abort(STATUS_ERROR);
}

/* The job is ending now, even if this rank's wait should come to an end first. */
static _Noreturn void answer(int inquirer) {
  static Buffer report;
  describe_self(&report);
  job_post((Span){report.data, report.size}, inquirer, TAG_TIMEOUT_ANSWER);
  for (double deadline = clock_seconds() + 3 * SECONDS_FOR_ANSWERS; nap_until(deadline);) {
    job_take_notice(TAG_TIMEOUT_QUESTION);
    job_exit_if_told();
  }
  inquire(inquirer);
}

static void answer_if_asked(void) {
  int inquirer = job_take_notice(TAG_TIMEOUT_QUESTION);
  if (inquirer >= 0) answer(inquirer);
}

static _Noreturn void raise_alarm(void) {
  if (job.rank > 0) {
    job_post((Span){0}, 0, TAG_TIMEOUT_ALARM);
    /* Staggered, so that one rank takes over and not all. */
    double deadline = clock_seconds() + SECONDS_FOR_RANK_0 * (1 + (double)job.rank / job.size);
    while (nap_until(deadline)) answer_if_asked();
  }
  inquire(job.rank);
}

static bool is_stopped_soon(void) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_nsec += NANOSECONDS_PER_LOOK;
  until.tv_sec += until.tv_nsec / 1000000000;
  until.tv_nsec %= 1000000000;
  return sem_timedwait(&stop, &until) == 0;
}

static void *watch(void *unused) {
  while (!is_stopped_soon()) {
    answer_if_asked();
    int alarmed = job_take_notice(TAG_TIMEOUT_ALARM);
    if (alarmed >= 0) inquire(alarmed);
    if (look(&(Activity){0}) >= limit) raise_alarm();
  }
  return unused;
}

void watchdog_start(double seconds) {
  limit = seconds;
  interrupt_add_handler(report_main_thread);
  sem_init(&stop, 0, 0);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = pthread_create(&thread, NULL, watch, NULL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (error) fatal_error("--timeout cannot start its thread: %s", strerror(error));
}

void watchdog_stop(void) {
  sem_post(&stop);
  pthread_join(thread, NULL);
}
