/* Nobody knows which ranks fail, and the others are not listening. So a failing rank offers its
 * report to a team of neighbours, and the lowest one that fails speaks for the team. If that is the
 * team's first rank, it does the same among the first ranks of other teams, and so on up. */
#include "host/failure.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "core/support/fatal.h"
#include "core/transport/wait.h"
#include "host/job.h"
#include "host/output.h"
#include "host/reports.h"

enum { TEAM_SIZE = 32, MOST_MESSAGES = 4, SECONDS_TO_CLEAN_UP = 5, SECONDS_TO_ABORT = 3 };
static const double SECONDS_FOR_TEAM = 0.25;
static const double SECONDS_FOR_SPEAKER = 3;
static const double SECONDS_FOR_OTHERS_TO_CLEAN_UP = 0.1;

typedef struct {
  Buffer reports;
  Tag tag;     /* of the level at which this rank confers */
  int missing; /* members of the team that have not been heard */
  bool has_company;
  bool has_lower_rank;
  bool is_claimed; /* another rank has said that it prints and ends the job */
  double deadline;
} Hearing;

static Hearing hearing = {.tag = TAG_FAILURE};
static bool is_speaker;
static volatile sig_atomic_t reported_status;

static bool is_past_deadline(void *unused) {
  (void)unused;
  for (int source; (source = job_poll(&hearing.reports, hearing.tag)) >= 0; hearing.missing--) {
    hearing.has_company = true;
    if (source < job.rank) hearing.has_lower_rank = true;
  }
  if (job_poll(NULL, TAG_FAILURE_CLAIMED) >= 0) hearing.is_claimed = true;
  return clock_seconds() > hearing.deadline;
}

static bool is_claimed(void *unused) {
  return is_past_deadline(unused) || hearing.is_claimed;
}

static bool has_heard_team(void *unused) {
  return is_claimed(unused) || hearing.has_lower_rank || hearing.missing <= 0;
}

static void listen_until(bool (*done)(void *), double seconds) {
  hearing.deadline = clock_seconds() + seconds;
  wait_until(&(Wait){.done = done});
}

/* Only lower ranks get the reports; for a higher one it is enough to know that we are here. */
static void offer_to_team(int64_t stride) {
  static Buffer offer; /* a copy that stays, as the reports grow while it is being sent */
  offer = (Buffer){0};
  fatal_check_memory(buffer_append(&offer, hearing.reports.data, hearing.reports.size));
  int64_t first = job.rank - job.rank % (stride * TEAM_SIZE);
  for (int64_t rank = first; rank < job.size && rank < first + stride * TEAM_SIZE; rank += stride) {
    if (rank == job.rank) continue;
    job_post((Span){offer.data, rank < job.rank ? offer.size : 0}, (int)rank, hearing.tag);
    hearing.missing++;
  }
}

static void confer(void) {
  for (int64_t stride = 1; stride < job.size && job.rank % stride == 0; stride *= TEAM_SIZE) {
    if (stride > 1) hearing.tag++;
    offer_to_team(stride);
    listen_until(has_heard_team, SECONDS_FOR_TEAM);
    if (hearing.is_claimed) return;
  }
  /* If the speaker has died meanwhile, our report is still not lost. */
  if (hearing.has_lower_rank) listen_until(is_claimed, SECONDS_FOR_SPEAKER);
}

static void print_group(ReportGroup group) {
  const Report *report = group.reports;
  Buffer ranks = {0};
  if (job.size > 1) reports_name_ranks(&ranks, group);
  fprintf(stderr, "mpilua: %s%s%s\n%s%s", ranks.size ? (char *)ranks.data : "",
          ranks.size ? ": " : "", report->summary, report->detail, *report->detail ? "\n" : "");
  buffer_free(&ranks);
}

static void print_reports(const Buffer *reports) {
  ReportGroups groups = reports_group(reports);
  size_t left_out = 0;
  for (size_t i = 0; i < groups.count; i++) {
    if (i < MOST_MESSAGES)
      print_group(groups.groups[i]);
    else
      left_out += groups.groups[i].count;
  }
  if (left_out)
    fprintf(stderr, "mpilua: %zu more %s with other errors\n", left_out,
            left_out == 1 ? "rank failed" : "ranks failed");
  reports_free(&groups);
}

static void speak(void) {
  for (int rank = 0; rank < job.size; rank++)
    if (rank != job.rank) job_post((Span){0}, rank, TAG_FAILURE_CLAIMED);
  print_reports(&hearing.reports);
  output_drain();
}

static void set_alarm(void (*handler)(int), unsigned seconds) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, NULL);
  sigset_t alarms;
  sigemptyset(&alarms);
  sigaddset(&alarms, SIGALRM);
  pthread_sigmask(SIG_UNBLOCK, &alarms, NULL);
  alarm(seconds);
}

static void stop_cleaning_up(int signal_number) {
  (void)signal_number;
  failure_end_job_now(reported_status);
}

void failure_report(int status, const char *message, const char *traceback) {
  if (reported_status) return;
  reported_status = status;
  wait_set_observer(NULL);
  output_end_line();
  fflush(NULL);
  output_drain();
  if (*message)
    reports_add(&hearing.reports,
                (Report){.rank = job.rank, .summary = message, .detail = traceback});
  confer();
  is_speaker = !hearing.is_claimed;
  if (is_speaker) speak();
  set_alarm(stop_cleaning_up, SECONDS_TO_CLEAN_UP);
}

_Noreturn void failure_end_job(int status, const char *message, const char *traceback) {
  failure_report(status, message, traceback);
  fflush(NULL);
  output_drain();
  if (!is_speaker)
    listen_until(is_past_deadline, SECONDS_FOR_SPEAKER);
  else if (hearing.has_company)
    listen_until(is_past_deadline, SECONDS_FOR_OTHERS_TO_CLEAN_UP);
  output_close();
  fatal_abort(reported_status);
}

static void exit_now(int signal_number) {
  (void)signal_number;
  _exit(reported_status);
}

/* Only MPI_Abort gives the job a dependable status. It is not meant for signal handlers, and may
 * find a lock that the interrupted code holds: hence the alarm. */
_Noreturn void failure_end_job_now(int status) {
  reported_status = status;
  set_alarm(exit_now, SECONDS_TO_ABORT);
  output_close();
  fatal_abort(status);
}
