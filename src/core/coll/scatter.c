#include "core/coll/scatter.h"

#include "core/coll/resume.h"

static void take_if_mine(Sink *picker, int rank, Payload *payload) {
  Scatter *scatter = CONTAINER_OF(picker, Scatter, picker);
  if (rank == scatter->small.collective->comm->rank)
    scatter->sink->take(scatter->sink, scatter->root, payload);
}

static bool all_fit_together(const Collective *collective, const Entry *entries) {
  size_t total = 0;
  for (int rank = 0; rank < collective->comm->size; rank++) {
    if (!collective_is_eager(collective, &entries[rank].payload)) return false;
    total += concatenation_cost(&entries[rank].payload);
  }
  return total <= collective->comm->channel->eager_limit;
}

static void add_entries(Collective *collective, Scatter *scatter, const Entry *entries) {
  if (!all_fit_together(collective, entries)) {
    collective->ballot.flags |= BALLOT_IS_LARGE | BALLOT_NEEDS_VERDICT;
    return;
  }
  for (int rank = 0; rank < collective->comm->size; rank++)
    concatenation_add(collective, &scatter->small, rank, &entries[rank].payload);
}

bool scatter_run(Collective *collective, Scatter *scatter, Entry *entries, int root, Sink *sink) {
  bool is_root = collective->comm->rank == root;
  switch (scatter->at) {
  case 0:
    scatter->picker.take = take_if_mine;
    scatter->sink = sink;
    scatter->root = root;
    if (is_root) add_entries(collective, scatter, entries);
    AWAIT(scatter->at, concatenation_run(collective, &scatter->small, EVERYONE, &scatter->picker));
    if (collective_is_over(collective) || !(collective->agreed.flags & BALLOT_IS_LARGE)) break;
    if (is_root) direct_send_to_each(collective, &scatter->large, entries);
    scatter->large.expected = !is_root;
    AWAIT(scatter->at, direct_finish(collective, &scatter->large, sink));
  }
  return finished(&scatter->at);
}
