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
#include "host/reports.h"
#include "host/sites.h"
#include "host/stall.h"
#include "launch/job.h"
#include "launch/output.h"
#include "prompt/interrupt.h"

enum { NANOSECONDS_PER_LOOK = 50000000, NANOSECONDS_PER_NAP = 2000000 };
static const double SECONDS_FOR_SITE = 1;
static const double SECONDS_FOR_ANSWERS = 3;
static const double SECONDS_FOR_RANK_0 = 3;

typedef struct {
  Site last; /* the call that is open, or else the latest */
  bool is_in_call;
  bool has_ended;
} Position;

static double limit;
static pthread_t thread;
static sem_t stop;
static pthread_mutex_t position_lock = PTHREAD_MUTEX_INITIALIZER;
static Position position;
static Site site; /* where the main thread was interrupted */
static atomic_bool wants_site;

void watchdog_begin_call(const char *call, const char *place) {
  pthread_mutex_lock(&position_lock);
  sites_fill(&position.last, call, place);
  position.is_in_call = true;
  pthread_mutex_unlock(&position_lock);
}

void watchdog_end_call(void) {
  pthread_mutex_lock(&position_lock);
  position.is_in_call = false;
  pthread_mutex_unlock(&position_lock);
}

void watchdog_end_script(void) {
  pthread_mutex_lock(&position_lock);
  position.has_ended = true;
  pthread_mutex_unlock(&position_lock);
}

/* Returns for how long the script has been waiting for another rank, or a negative number. */
static double look(Position *now) {
  pthread_mutex_lock(&position_lock);
  *now = position;
  double since = counters.waiting_since;
  pthread_mutex_unlock(&position_lock);
  return now->is_in_call && !now->has_ended && since > 0 ? clock_seconds() - since : -1;
}

/* This thread may not use the wait loop, which works on the main thread's requests. */
static bool nap_until(double deadline) {
  nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_PER_NAP}, NULL);
  return clock_seconds() < deadline;
}

static void note_site(Interrupt interrupt) {
  if (!wants_site) return;
  site = interrupt_site(interrupt);
  wants_site = false;
}

static bool describe_busy(Buffer *text) {
  wants_site = true;
  interrupt_demand();
  for (double deadline = clock_seconds() + SECONDS_FOR_SITE; wants_site;)
    if (!nap_until(deadline)) return false;
  if (!*site.place) return false;
  return buffer_format(text, "busy %s%s%sat %s", *site.name ? "in " : "", site.name,
                       *site.name ? " " : "", site.place);
}

static void describe_self(Buffer *reports) {
  Position now;
  Buffer text = {0};
  int awaited = AWAITED_UNKNOWN;
  if (look(&now) >= 0) {
    awaited = counters.awaited;
    buffer_format(&text, "waiting in %s at %s", now.last.name, now.last.place);
  } else if (now.has_ended || !describe_busy(&text)) {
    buffer_format(&text, now.has_ended ? "ended" : "busy");
    if (*now.last.name) buffer_format(&text, ", last in %s at %s", now.last.name, now.last.place);
  }
  reports_add(reports, (Report){job.rank, awaited, text.size ? (char *)text.data : "?", NULL});
  buffer_free(&text);
}

static _Noreturn void inquire(int alarmed) {
  static Buffer reports;
  job_notify_others(TAG_TIMEOUT_QUESTION);
  double deadline = clock_seconds() + SECONDS_FOR_ANSWERS;
  describe_self(&reports);
  for (int missing = job.size - 1; missing > 0 && nap_until(deadline);)
    for (MPI_Status status; job_probe(MPI_ANY_SOURCE, TAG_TIMEOUT_ANSWER, &status); missing--) {
      MPI_Request request = job_start_receive(&reports, &status);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
  fprintf(stderr, "mpilua: time-out: rank %d has waited for %g s\n", alarmed, limit);
  stall_print(&reports);
  output_close();
  /* Not fatal_abort: it flushes all files, and the main thread may be stuck holding one. */
  MPI_Abort(MPI_COMM_WORLD, STATUS_ERROR);
  fatal_abort(STATUS_ERROR);
}

/* The job is ending now, even if this rank's wait should come to an end first. */
static _Noreturn void answer(int inquirer) {
  static Buffer report;
  describe_self(&report);
  job_post((Span){report.data, report.size}, inquirer, TAG_TIMEOUT_ANSWER);
  for (double deadline = clock_seconds() + 3 * SECONDS_FOR_ANSWERS; nap_until(deadline);)
    job_take_notice(TAG_TIMEOUT_QUESTION);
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
    if (look(&(Position){0}) >= limit) raise_alarm();
  }
  return unused;
}

void watchdog_start(double seconds) {
  limit = seconds;
  interrupt_add_handler(note_site);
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
