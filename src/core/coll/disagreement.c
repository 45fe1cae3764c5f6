#include "core/coll/disagreement.h"

#include <stdlib.h>
#include <string.h>

#include "base/ranks.h"
#include "core/support/fatal.h"

enum { MOST_GROUPS = 8, MOST_RANGES = 8 };

typedef struct {
  int rank;
  size_t offset;
  Description description;
  bool is_listed;
} Side;

void disagreement_write_side(Description description, Buffer *side) {
  const char *parts[] = {description.name, description.site, description.details};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    fatal_check_memory(buffer_append(side, parts[i], strlen(parts[i]) + 1));
}

static Description read_side(const char *name) {
  const char *site = name + strlen(name) + 1;
  return (Description){name, site, site + strlen(site) + 1};
}

static void take_side(Sink *sink, int rank, Payload *payload) {
  Disagreement *disagreement = CONTAINER_OF(sink, Disagreement, sink);
  Side side = {.rank = rank, .offset = disagreement->texts.size};
  fatal_check_memory(buffer_append(&disagreement->sides, &side, sizeof side));
  fatal_check_memory(buffer_append(&disagreement->texts, payload->head.data, payload->head.size));
}

void disagreement_begin(Disagreement *disagreement) {
  *disagreement = (Disagreement){.sink.take = take_side};
}

static int by_rank(const void *left, const void *right) {
  return ((const Side *)left)->rank - ((const Side *)right)->rank;
}

static bool are_alike(const Side *left, const Side *right) {
  return strcmp(left->description.name, right->description.name) == 0 &&
         strcmp(left->description.site, right->description.site) == 0 &&
         strcmp(left->description.details, right->description.details) == 0;
}

/* Names the ranks whose side is like that of `leader`. */
static void write_ranks(Side *sides, int size, int leader, Buffer *message) {
  int *ranks = allocate_or_abort((size_t)size * sizeof *ranks);
  size_t count = 0;
  for (int rank = leader; rank < size; rank++) {
    if (!are_alike(&sides[rank], &sides[leader])) continue;
    sides[rank].is_listed = true;
    ranks[count++] = rank;
  }
  fatal_check_memory(ranks_format(message, ranks, count, MOST_RANGES));
  free(ranks);
}

static void write_group(Side *sides, int size, int leader, Buffer *message) {
  if (leader > 0) fatal_check_memory(buffer_format(message, ", "));
  write_ranks(sides, size, leader, message);
  Description side = sides[leader].description;
  fatal_check_memory(buffer_format(message, " called %s at %s%s%s", side.name, side.site,
                                   *side.details ? " with " : "", side.details));
}

/* No blocking collective has a name that starts with an i. */
static const char *blocking_name(const Side *side) {
  return side->description.name + (side->description.name[0] == 'i');
}

/* The arguments of different calls are beside the point. */
static void drop_details_unless_one_call(Side *sides, int size) {
  bool is_one_call = true;
  for (int rank = 1; rank < size; rank++)
    is_one_call &= strcmp(blocking_name(&sides[rank]), blocking_name(&sides[0])) == 0;
  for (int rank = 0; rank < size && !is_one_call; rank++) sides[rank].description.details = "";
}

static void write_groups(Side *sides, int size, Buffer *message) {
  fatal_check_memory(buffer_format(message, "the ranks disagree: "));
  for (int rank = 0, groups = 0; rank < size && groups <= MOST_GROUPS; rank++) {
    if (sides[rank].is_listed) continue;
    if (groups++ < MOST_GROUPS)
      write_group(sides, size, rank, message);
    else
      fatal_check_memory(buffer_format(message, ", and more"));
  }
}

void disagreement_end(Disagreement *disagreement, Buffer *message) {
  Side *sides = (Side *)(void *)disagreement->sides.data;
  int size = (int)(disagreement->sides.size / sizeof(Side));
  if (size > 0) {
    qsort(sides, (size_t)size, sizeof(Side), by_rank);
    for (int rank = 0; rank < size; rank++)
      sides[rank].description = read_side((char *)disagreement->texts.data + sides[rank].offset);
    drop_details_unless_one_call(sides, size);
    write_groups(sides, size, message);
  }
  buffer_free(&disagreement->texts);
  buffer_free(&disagreement->sides);
}
