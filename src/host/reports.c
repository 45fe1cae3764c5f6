/* A packed report is two ints and two strings. Sorting by summary brings each group together. */
#include "host/reports.h"

#include <stdlib.h>
#include <string.h>

#include "base/ranks.h"
#include "core/support/fatal.h"

void reports_add(Buffer *packed, Report report) {
  const char *detail = report.detail ? report.detail : "";
  fatal_check_memory(buffer_append(packed, &report.rank, sizeof report.rank));
  fatal_check_memory(buffer_append(packed, &report.awaited, sizeof report.awaited));
  fatal_check_memory(buffer_append(packed, report.summary, strlen(report.summary) + 1));
  fatal_check_memory(buffer_append(packed, detail, strlen(detail) + 1));
}

/* Returns the offset of the next one. */
static size_t unpack(const Buffer *packed, size_t offset, Report *report) {
  const char *start = (const char *)packed->data;
  memcpy(&report->rank, start + offset, sizeof(int));
  memcpy(&report->awaited, start + offset + sizeof(int), sizeof(int));
  report->summary = start + offset + 2 * sizeof(int);
  report->detail = strchr(report->summary, '\0') + 1;
  return (size_t)(strchr(report->detail, '\0') + 1 - start);
}

static int compare_reports(const void *left, const void *right) {
  const Report *a = left;
  const Report *b = right;
  int order = strcmp(a->summary, b->summary);
  return order ? order : a->rank - b->rank;
}

static int compare_groups(const void *left, const void *right) {
  return ((const ReportGroup *)left)->reports->rank - ((const ReportGroup *)right)->reports->rank;
}

ReportGroups reports_group(const Buffer *packed) {
  size_t count = 0;
  for (size_t offset = 0; offset < packed->size; count++)
    offset = unpack(packed, offset, &(Report){0});
  ReportGroups result = {.reports = allocate_or_abort(count * sizeof(Report)),
                         .groups = allocate_or_abort(count * sizeof(ReportGroup))};
  Report *reports = result.reports;
  for (size_t i = 0, offset = 0; i < count; i++) offset = unpack(packed, offset, &reports[i]);
  qsort(reports, count, sizeof(Report), compare_reports);
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || strcmp(reports[i].summary, reports[i - 1].summary) != 0)
      result.groups[result.count++].reports = &reports[i];
    result.groups[result.count - 1].count++;
  }
  qsort(result.groups, result.count, sizeof(ReportGroup), compare_groups);
  return result;
}

void reports_free(ReportGroups *groups) {
  free(groups->reports);
  free(groups->groups);
}

void reports_name_ranks(Buffer *text, ReportGroup group) {
  int *ranks = allocate_or_abort(group.count * sizeof *ranks);
  for (size_t i = 0; i < group.count; i++) ranks[i] = group.reports[i].rank;
  ranks_format(text, ranks, group.count, group.count);
  free(ranks);
}
