/* Nobody knows which ranks fail, and the others are not listening. So a failing rank offers its
 * report to a team of neighbours, and the lowest one that fails speaks for the team. If that is the
 * team's first rank, it does the same among the first ranks of other teams, and so on up. */
#include "host/failure.h"

#include <stdint.h>
#include <stdio.h>

#include "core/runtime.h"
#include "core/wait.h"
#include "host/job.h"
#include "host/output.h"
#include "host/reports.h"

enum { TEAM_SIZE = 32, MOST_MESSAGES = 4 };
static const double SECONDS_FOR_TEAM = 0.25;
static const double SECONDS_FOR_SPEAKER = 3;

typedef struct {
  int64_t first;
  int64_t stride;
  int count;
} Team;

typedef struct {
  Buffer reports;
  int missing; /* members of the team that have not been heard */
  bool is_spoken_for;
  double deadline;
} Hearing;

static Team team_at(int64_t stride) {
  int64_t first = job.rank - job.rank % (stride * TEAM_SIZE);
  int64_t count = (job.size - first + stride - 1) / stride;
  return (Team){first, stride, count < TEAM_SIZE ? (int)count : TEAM_SIZE};
}

/* Only lower ranks are sent `data`; for a higher one it is enough to know that we are here. */
static void tell_team(Team team, Span data, Tag tag) {
  for (int i = 0; i < team.count; i++) {
    int rank = (int)(team.first + i * team.stride);
    if (rank != job.rank) job_post(rank < job.rank ? data : (Span){0}, rank, tag);
  }
}

static bool has_heard_enough(void *context) {
  Hearing *hearing = context;
  for (int source; (source = job_poll(&hearing->reports, TAG_FAILURE)) >= 0; hearing->missing--)
    if (source < job.rank) hearing->is_spoken_for = true;
  if (job_poll(NULL, TAG_FAILURE_CLAIMED) >= 0) hearing->is_spoken_for = true;
  return hearing->is_spoken_for || hearing->missing <= 0 || wait_clock() > hearing->deadline;
}

/* Returns with `is_spoken_for` set, or else with the reports that this rank has to print. */
static void confer(Hearing *hearing) {
  static Buffer offered; /* a copy, as the reports grow while it is being sent */
  for (int64_t stride = 1; stride < job.size && job.rank % stride == 0; stride *= TEAM_SIZE) {
    Team team = team_at(stride);
    offered = (Buffer){0};
    buffer_append(&offered, hearing->reports.data, hearing->reports.size);
    tell_team(team, (Span){offered.data, offered.size}, TAG_FAILURE);
    hearing->missing += team.count - 1;
    hearing->deadline = wait_clock() + SECONDS_FOR_TEAM;
    wait_until(&(Wait){.done = has_heard_enough, .context = hearing});
    if (hearing->is_spoken_for) return;
  }
  /* A lower rank that fails from now on must not say it all again. */
  tell_team(team_at(1), (Span){0}, TAG_FAILURE_CLAIMED);
}

static bool is_past(void *deadline) {
  job_poll(NULL, TAG_FAILURE_CLAIMED); /* keeps our offers moving */
  return wait_clock() > *(double *)deadline;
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

_Noreturn void failure_end_job(int status, const char *message, const char *traceback) {
  static Hearing hearing;
  wait_set_observer(NULL);
  fflush(NULL);
  output_drain();
  if (*message)
    reports_add(&hearing.reports,
                (Report){.rank = job.rank, .summary = message, .detail = traceback});
  confer(&hearing);
  if (hearing.is_spoken_for) {
    /* The speaker ends this process meanwhile. If it has died instead, our report is not lost. */
    double deadline = wait_clock() + SECONDS_FOR_SPEAKER;
    wait_until(&(Wait){.done = is_past, .context = &deadline});
  }
  print_reports(&hearing.reports);
  output_close();
  runtime_abort(status);
}
