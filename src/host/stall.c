/* Ranks at the same place form a group, and each line says whom the group is waiting for. */
#include "host/stall.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/support/counters.h"
#include "core/support/fatal.h"
#include "host/reports.h"
#include "launch/job.h"

enum { MOST_PAIRS = 8 };

void stall_add_silent_ranks(Buffer *reports) {
  bool *has_answered = allocate_or_abort((size_t)job.size * sizeof(bool));
  ReportGroups groups = reports_group(reports);
  for (size_t i = 0; i < groups.count; i++)
    for (size_t j = 0; j < groups.groups[i].count; j++)
      has_answered[groups.groups[i].reports[j].rank] = true;
  reports_free(&groups);
  for (int rank = 0; rank < job.size; rank++)
    if (!has_answered[rank])
      reports_add(reports, (Report){rank, AWAITED_UNKNOWN, "not answering", NULL});
  free(has_answered);
}

static int compare_ranks(const void *left, const void *right) {
  return ((const Report *)left)->rank - ((const Report *)right)->rank;
}

/* Within a collective most ranks wait for one another; those outside the group hold them all up. */
static bool name_awaited_outsiders(Buffer *line, ReportGroup group) {
  Report *outsiders = allocate_or_abort(group.count * sizeof(Report));
  size_t count = 0;
  for (size_t i = 0; i < group.count; i++) {
    Report other = {.rank = group.reports[i].awaited};
    if (other.rank >= 0 &&
        !bsearch(&other, group.reports, group.count, sizeof other, compare_ranks))
      outsiders[count++] = other;
  }
  if (count > 0) {
    qsort(outsiders, count, sizeof(Report), compare_ranks);
    buffer_format(line, " for ");
    reports_name_ranks(line, (ReportGroup){outsiders, count});
  }
  free(outsiders);
  return count > 0;
}

static bool name_any(Buffer *line, ReportGroup group) {
  for (size_t i = 0; i < group.count; i++)
    if (group.reports[i].awaited == AWAITED_ANY) return buffer_format(line, " for any rank");
  return false;
}

static void name_pairs(Buffer *line, ReportGroup group) {
  int pairs = 0;
  for (size_t i = 0; i < group.count && pairs <= MOST_PAIRS; i++) {
    const Report *report = &group.reports[i];
    if (report->awaited < 0) continue;
    if (++pairs > MOST_PAIRS)
      buffer_format(line, ", ...");
    else
      buffer_format(line, "%s%d for %d", pairs == 1 ? ": " : ", ", report->rank, report->awaited);
  }
}

void stall_print(const Buffer *reports) {
  ReportGroups groups = reports_group(reports);
  for (size_t i = 0; i < groups.count; i++) {
    ReportGroup group = groups.groups[i];
    Buffer line = {0};
    reports_name_ranks(&line, group);
    buffer_format(&line, ": %s", group.reports->summary);
    if (!name_awaited_outsiders(&line, group) && !name_any(&line, group)) name_pairs(&line, group);
    if (line.size) fprintf(stderr, "  %s\n", (char *)line.data);
    buffer_free(&line);
  }
  reports_free(&groups);
}
