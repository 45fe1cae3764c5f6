/* Each figure is cut to three digits and a unit, so that the columns have fixed widths. */
#include "host/profile_table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "launch/job.h"

typedef struct {
  char text[32];
} Cell;

/* Three digits, in the first unit that keeps them below 1000 or else in the last. */
static Cell with_unit(double value, const char *const units[]) {
  Cell cell = {"0"};
  for (; value >= 999.5 && units[1]; units++) value /= 1000;
  if (value > 0)
    snprintf(cell.text, sizeof cell.text, value < 999.5 ? "%.3g%s" : "%.0f%s", value, *units);
  return cell;
}

static Cell as_time(double seconds) {
  return with_unit(seconds * 1e9, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

static Cell as_size(uint64_t bytes) {
  return with_unit((double)bytes, (const char *const[]){"B", "kB", "MB", "GB", "TB", NULL});
}

static Cell as_count(uint64_t count) {
  Cell cell;
  snprintf(cell.text, sizeof cell.text, "%" PRIu64, count);
  return cell;
}

static Cell as_rank(int rank) {
  Cell cell = {"-"};
  if (rank >= 0) snprintf(cell.text, sizeof cell.text, "rank %d", rank);
  return cell;
}

static int compare_rows(const void *left, const void *right) {
  double a = ((const ProfileRow *)left)->duration;
  double b = ((const ProfileRow *)right)->duration;
  return (a < b) - (a > b);
}

static int widen(int width, const char *text) {
  int length = (int)strlen(text);
  return length > width ? length : width;
}

#define LINE_FORMAT "%-*s  %-*s %5s %9s %7s %7s %8s %7s %7s %9s  %s\n"

static void print_rows(const ProfileRow *rows, size_t count) {
  int place_width = widen(0, "site");
  int call_width = widen(0, "call");
  for (size_t i = 0; i < count; i++) {
    place_width = widen(place_width, rows[i].site.place);
    call_width = widen(call_width, rows[i].site.name);
  }
  fprintf(stderr, LINE_FORMAT, place_width, "site", call_width, "call", "ranks", "calls", "sent",
          "time", "wait min", "mean", "max", "operators", "waits for");
  for (const ProfileRow *row = rows; row < rows + count; row++)
    fprintf(stderr, LINE_FORMAT, place_width, row->site.place, call_width, row->site.name,
            as_count((uint64_t)row->ranks).text, as_count(row->calls).text,
            as_size(row->bytes).text, as_time(row->duration / row->ranks).text,
            as_time(row->least_wait).text, as_time(row->wait / row->ranks).text,
            as_time(row->most_wait).text, as_time(row->operators / row->ranks).text,
            as_rank(row->awaited).text);
}

void profile_table_print(ProfileRow *rows, size_t count, double seconds) {
  double in_calls = 0;
  for (size_t i = 0; i < count; i++) in_calls += rows[i].duration;
  fprintf(stderr, "mpilua: profile of %d rank%s over %s, %.0f%% of it in %s\n", job.size,
          job.size == 1 ? "" : "s", as_time(seconds).text, 100 * in_calls / job.size / seconds,
          count ? "these calls" : "calls that communicate");
  if (count == 0) return;
  qsort(rows, count, sizeof *rows, compare_rows);
  print_rows(rows, count);
}
