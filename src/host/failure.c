/* Nobody knows which ranks fail, and the others are not listening. So a failing rank offers its
 * report to a team of neighbours, and the lowest one that fails reports for the team. If that is
 * the team's first rank, it does the same among the first ranks of other teams, and so on up.
 *
 * An abort kills the other ranks with their files unwritten. So the reporter first tells them all
 * to stop: each flushes, answers where it was, and waits for the end. */
#include "host/failure.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"
#include "core/transport/wait.h"
#include "host/position.h"
#include "host/reports.h"
#include "host/stall.h"
#include "launch/job.h"
#include "launch/output.h"
#include "prompt/interrupt.h"

enum { TEAM_SIZE = 32, MOST_MESSAGES = 4, SECONDS_TO_CLEAN_UP = 5, SECONDS_TO_ABORT = 3 };
static const double SECONDS_TO_STAY_STOPPED = 30;
static const double SECONDS_FOR_TEAM = 0.25;
static const double SECONDS_FOR_REPORTER = 3;
static const double SECONDS_FOR_OTHERS_TO_CLEAN_UP = 0.1;
static const double SECONDS_FOR_NEXT_ANSWER = 0.5;
static const struct timespec TIME_FOR_OTHERS_TO_FLUSH = {.tv_nsec = 100000000};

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
static Position position = {.text = "failed",
                            .awaited = AWAITED_UNKNOWN}; /* where this rank has stopped */
static Buffer positions;                                 /* of those that have answered */
static int answers;
static bool is_of_the_job; /* the message is about no rank in particular */
static bool is_stopped;    /* by another rank */
static volatile sig_atomic_t reported_status;

static void flush_all(void) {
  output_end_line();
  fflush(NULL);
  output_drain();
}

static void add_position(Buffer *reports) {
  reports_add(reports, (Report){job.rank, position.awaited, position.text, NULL});
}

static void answer_stop(int reporter) {
  static Buffer answer;
  flush_all();
  if (!is_stopped) add_position(&answer);
  is_stopped = election.is_claimed = true;
  job_post((Span){answer.data, answer.size}, reporter, TAG_FAILURE_STOPPED);
}

static bool has_arrived(Tag tag) {
  return job_probe(MPI_ANY_SOURCE, tag, MPI_STATUS_IGNORE);
}

static bool has_message(void *unused) {
  (void)unused;
  return has_arrived(election.tag) || has_arrived(TAG_FAILURE_CLAIMED) ||
         has_arrived(TAG_FAILURE_STOP) || has_arrived(TAG_FAILURE_STOPPED) ||
         has_arrived(TAG_EXIT) || clock_seconds() > election.deadline;
}

static void take_messages(void) {
  job_exit_if_told();
  for (; has_arrived(election.tag); election.missing--) {
    election.has_other_failures = true;
    if (job_receive(&election.reports, MPI_ANY_SOURCE, election.tag) < job.rank)
      election.has_lower_rank = true;
  }
  if (job_take_notice(TAG_FAILURE_CLAIMED) >= 0) election.is_claimed = true;
  for (int reporter; (reporter = job_take_notice(TAG_FAILURE_STOP)) >= 0;) answer_stop(reporter);
  for (; has_arrived(TAG_FAILURE_STOPPED); answers++) {
    job_receive(&positions, MPI_ANY_SOURCE, TAG_FAILURE_STOPPED);
    election.deadline = clock_seconds() + SECONDS_FOR_NEXT_ANSWER;
  }
}

static bool have_all_answered(void) {
  return answers == job.size - 1;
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
  if (job.size > 1 && !is_of_the_job) reports_name_ranks(&ranks, group);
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
  flush_all();
  if (*message)
    reports_add(&election.reports,
                (Report){.rank = job.rank, .summary = message, .detail = traceback});
  elect_reporter();
  is_reporter = !election.is_claimed;
  if (is_reporter) claim_and_print();
  set_alarm(stop_cleaning_up, SECONDS_TO_CLEAN_UP);
}

static void stop_others(void) {
  if (election.has_other_failures) listen_until(NULL, SECONDS_FOR_OTHERS_TO_CLEAN_UP);
  alarm(0);
  job_notify_others(TAG_FAILURE_STOP);
  listen_until(have_all_answered, SECONDS_FOR_NEXT_ANSWER);
}

static _Noreturn void end_job(bool shows_positions) {
  fflush(NULL);
  output_drain();
  if (is_reporter)
    stop_others();
  else
    listen_until(NULL, SECONDS_FOR_REPORTER);
  if (is_reporter && shows_positions) {
    add_position(&positions);
    stall_print(&positions);
  }
  output_close();
  if (is_reporter && have_all_answered()) job_exit_all(reported_status);
  fatal_abort(reported_status);
}

_Noreturn void failure_end_job(int status, const char *message, const char *traceback) {
  failure_report(status, message, traceback);
  end_job(false);
}

_Noreturn void failure_end_job_with_positions(int status, const char *message,
                                              Interrupt interrupt) {
  position = position_at(interrupt);
  failure_report(status, message, "");
  end_job(true);
}

/* If the reporter should die before it has ended the job, this rank ends it. */
static void stop_if_told(Interrupt interrupt) {
  if (interrupt.is_forced || !mpi_is_running() || !has_arrived(TAG_FAILURE_STOP)) return;
  position = position_at(interrupt);
  interrupt_close();
  reported_status = STATUS_ERROR;
  listen_until(NULL, SECONDS_TO_STAY_STOPPED);
  end_job(false);
}

static void report_for_core(const char *message) {
  is_of_the_job = true;
  failure_end_job(STATUS_ERROR, message, "");
}

void failure_listen(void) {
  fatal_set_reporter(report_for_core);
  if (job.size == 1) return;
  interrupt_add_handler(stop_if_told);
  interrupt_periodically(false);
}

static void exit_now(int signal_number) {
  (void)signal_number;
  _exit(reported_status);
}

void failure_set_deadline(int status) {
  reported_status = status;
  set_alarm(exit_now, SECONDS_TO_ABORT);
}

/* Only MPI_Abort gives the job a dependable status. MPI is not meant for signal handlers, and may
 * find a lock that the interrupted code holds: hence the alarm. */
_Noreturn void failure_end_job_now(int status) {
  failure_set_deadline(status);
  job_notify_others(TAG_FAILURE_STOP);
  if (job.size > 1) nanosleep(&TIME_FOR_OTHERS_TO_FLUSH, NULL);
  output_close();
  fatal_abort(status);
}
