/* Each rank keeps a tally for each site. At the end rank 0 takes them in, one rank at a time. */
#include "host/profile.h"

#include <math.h>
#include <string.h>

#include "core/support/fatal.h"
#include "host/profile_table.h"
#include "launch/job.h"

/* The rank most waited for, by a weighted majority vote, which needs no counter for each rank. */
typedef struct {
  int rank;
  double lead;
} Vote;

/* One rank's calls at one site. */
typedef struct {
  Site site;
  uint64_t calls;
  uint64_t bytes;
  double duration;
  double wait;
  double operators;
  Vote awaited;
} Tally;

/* All ranks' calls at one site. */
typedef struct {
  ProfileRow row;
  int least_waiter;
  Vote awaited;
} Total;

static Buffer tallies; /* by the number of the site */

/* An element of an array that grows, with zeroes, as far as it is asked to. */
static void *element_at(Buffer *array, size_t index, size_t size) {
  size_t end = (index + 1) * size;
  if (end > array->size) {
    fatal_check_memory(buffer_reserve(array, end - array->size));
    memset(array->data + array->size, 0, end - array->size);
    array->size = end;
  }
  return array->data + index * size;
}

static void vote_for(Vote *vote, int rank, double weight) {
  if (rank < 0) return;
  vote->lead += rank == vote->rank ? weight : -weight;
  if (vote->lead < 0) *vote = (Vote){rank, -vote->lead};
}

void profile_add(const Measurement *call) {
  Tally *tally = element_at(&tallies, call->site, sizeof(Tally));
  if (tally->calls == 0) tally->site = *sites_at(call->site);
  if (!call->is_sequel) tally->calls++;
  tally->bytes += call->bytes;
  tally->duration += call->duration;
  tally->wait += call->wait;
  tally->operators += call->operators;
  vote_for(&tally->awaited, call->awaited, call->wait);
}

static void merge(Total *total, const Tally *tally, int rank) {
  ProfileRow *row = &total->row;
  if (row->ranks++ == 0 || tally->wait < row->least_wait) {
    row->least_wait = tally->wait;
    total->least_waiter = rank;
  }
  row->site = tally->site;
  row->calls += tally->calls;
  row->bytes += tally->bytes;
  row->duration += tally->duration;
  row->wait += tally->wait;
  row->most_wait = fmax(row->most_wait, tally->wait);
  row->operators += tally->operators;
  vote_for(&total->awaited, tally->awaited.rank, tally->awaited.lead);
}

static void merge_rank(Buffer *totals, const Buffer *theirs, int rank) {
  const Tally *all = (const Tally *)theirs->data;
  for (size_t i = 0; i < theirs->size / sizeof(Tally); i++)
    if (all[i].calls > 0)
      merge(element_at(totals, sites_number(&all[i].site), sizeof(Total)), &all[i], rank);
}

static bool is_between_two_ranks(const char *call) {
  return strstr(call, "send") || strstr(call, "recv") || strstr(call, "probe") ||
         strstr(call, "wait");
}

/* In a collective, a rank waits for its neighbour in a tree, which says nothing about who is late.
 * But the one who comes last waits least. */
static int find_awaited(const Total *total) {
  static const double NOTICEABLE_SECONDS = 1e-3;
  const ProfileRow *row = &total->row;
  if (row->most_wait < NOTICEABLE_SECONDS) return -1;
  if (is_between_two_ranks(row->site.name))
    return total->awaited.lead > row->wait / 2 ? total->awaited.rank : -1;
  return row->least_wait < row->most_wait / 2 ? total->least_waiter : -1;
}

static void print_totals(const Buffer *totals, double seconds) {
  const Total *all = (const Total *)totals->data;
  Buffer rows = {0};
  size_t count = 0;
  for (size_t i = 0; i < totals->size / sizeof(Total); i++) {
    if (all[i].row.ranks == 0) continue;
    ProfileRow *row = element_at(&rows, count++, sizeof(ProfileRow));
    *row = all[i].row;
    row->awaited = find_awaited(&all[i]);
  }
  profile_table_print((ProfileRow *)rows.data, count, seconds);
  buffer_free(&rows);
}

void profile_report(double seconds) {
  double longest = job_maximum(seconds);
  if (job.rank > 0) {
    job_hand_in((Span){tallies.data, tallies.size});
    return;
  }
  Buffer totals = {0};
  Buffer theirs = {0};
  merge_rank(&totals, &tallies, 0);
  for (int rank = 1; rank < job.size; rank++) {
    job_collect(&theirs, rank);
    merge_rank(&totals, &theirs, rank);
  }
  print_totals(&totals, longest);
  buffer_free(&theirs);
  buffer_free(&totals);
}
