/* Nobody knows which ranks fail, and the others are not listening. So a failing rank offers its
 * report to a team of neighbours, and the lowest one that fails reports for the team. If that is
 * the team's first rank, it does the same among the first ranks of other teams, and so on up. */
#include "host/failure.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "core/support/fatal.h"
#include "core/transport/wait.h"
#include "host/reports.h"
#include "launch/job.h"
#include "launch/output.h"
#include "prompt/interrupt.h"

enum { TEAM_SIZE = 32, MOST_MESSAGES = 4, SECONDS_TO_CLEAN_UP = 5, SECONDS_TO_ABORT = 3 };
static const double SECONDS_FOR_TEAM = 0.25;
static const double SECONDS_FOR_REPORTER = 3;
static const double SECONDS_FOR_OTHERS_TO_CLEAN_UP = 0.1;

typedef struct {
  Buffer reports;
  Tag tag;     /* of the level that this rank has reached */
  int missing; /* members of the team that have not been heard */
  bool has_other_failures;
  bool has_lower_rank;
  bool is_claimed; /* another rank has said that it prints and ends the job */
  double deadline;
} Election;

static Election election = {.tag = TAG_FAILURE};
static bool is_reporter;
static volatile sig_atomic_t reported_status;

static bool has_message(void *unused) {
  (void)unused;
  return job_probe(MPI_ANY_SOURCE, election.tag, MPI_STATUS_IGNORE) ||
         job_probe(MPI_ANY_SOURCE, TAG_FAILURE_CLAIMED, MPI_STATUS_IGNORE) ||
         clock_seconds() > election.deadline;
}

static void take_messages(void) {
  for (; job_probe(MPI_ANY_SOURCE, election.tag, MPI_STATUS_IGNORE); election.missing--) {
    election.has_other_failures = true;
    if (job_receive(&election.reports, MPI_ANY_SOURCE, election.tag) < job.rank)
      election.has_lower_rank = true;
  }
  if (job_take_notice(TAG_FAILURE_CLAIMED) >= 0) election.is_claimed = true;
}

static bool is_claimed(void) {
  return election.is_claimed;
}

static bool has_heard_team(void) {
  return election.is_claimed || election.has_lower_rank || election.missing <= 0;
}

/* Without `done`, for all of that time. */
static void listen_until(bool (*done)(void), double seconds) {
  election.deadline = clock_seconds() + seconds;
  for (take_messages(); !(done && done()) && clock_seconds() <= election.deadline; take_messages())
    wait_until(&(Wait){.done = has_message});
}

/* Only lower ranks get the reports; for a higher one it is enough to know that we are here. */
static void offer_to_team(int64_t stride) {
  static Buffer offer; /* a copy that stays, as the reports grow while it is being sent */
  offer = (Buffer){0};
  fatal_check_memory(buffer_append(&offer, election.reports.data, election.reports.size));
  int64_t first = job.rank - job.rank % (stride * TEAM_SIZE);
  for (int64_t rank = first; rank < job.size && rank < first + stride * TEAM_SIZE; rank += stride) {
    if (rank == job.rank) continue;
    job_post((Span){offer.data, rank < job.rank ? offer.size : 0}, (int)rank, election.tag);
    election.missing++;
  }
}

static void elect_reporter(void) {
  for (int64_t stride = 1; stride < job.size && job.rank % stride == 0; stride *= TEAM_SIZE) {
    if (stride > 1) election.tag++;
    offer_to_team(stride);
    listen_until(has_heard_team, SECONDS_FOR_TEAM);
    if (election.is_claimed) return;
  }
  /* If the reporter has died meanwhile, our report is still not lost. */
  if (election.has_lower_rank) listen_until(is_claimed, SECONDS_FOR_REPORTER);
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

static void claim_and_print(void) {
  job_notify_others(TAG_FAILURE_CLAIMED);
  print_reports(&election.reports);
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
  interrupt_close();
  output_end_line();
  fflush(NULL);
  output_drain();
  if (*message)
    reports_add(&election.reports,
                (Report){.rank = job.rank, .summary = message, .detail = traceback});
  elect_reporter();
  is_reporter = !election.is_claimed;
  if (is_reporter) claim_and_print();
  set_alarm(stop_cleaning_up, SECONDS_TO_CLEAN_UP);
}

_Noreturn void failure_end_job(int status, const char *message, const char *traceback) {
  failure_report(status, message, traceback);
  fflush(NULL);
  output_drain();
  if (!is_reporter)
    listen_until(NULL, SECONDS_FOR_REPORTER);
  else if (election.has_other_failures)
    listen_until(NULL, SECONDS_FOR_OTHERS_TO_CLEAN_UP);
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
