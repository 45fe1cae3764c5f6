#include "core/coll/alltoall.h"

#include "core/coll/pass.h"
#include "core/coll/resume.h"

static void note_what_can_fail(Collective *collective, const Entry *entries, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (entries[i].payload.fragile || !collective_is_eager(collective, &entries[i].payload))
      collective->ballot.flags |= BALLOT_NEEDS_VERDICT;
}

bool alltoall_run(Collective *collective, Alltoall *alltoall, Entry *entries, Sink *sink) {
  size_t size = (size_t)collective->comm->size;
  switch (alltoall->at) {
  case 0:
    note_what_can_fail(collective, entries, size);
    AWAIT(alltoall->at, pass_agree(collective));
    if (collective_is_over(collective)) break;
    direct_send_to_each(collective, &alltoall->direct, entries);
    alltoall->direct.expected = size - 1;
    AWAIT(alltoall->at, direct_finish(collective, &alltoall->direct, sink));
  }
  return finished(&alltoall->at);
}

static bool have_arrived(Direct *direct) {
  for (; direct->done < direct->count; direct->done++) {
    const Send *send = &direct->sends[direct->done].send;
    if (!outbox_has_sent(send->peer, send->place)) return false;
  }
  return true;
}

static size_t length_of(const Link *list) {
  size_t length = 0;
  for (const Link *link = list->next; link != list; link = link->next) length++;
  return length;
}

bool alltoall_run_sparse(Collective *collective, Alltoall *alltoall, Entry *entries, size_t count,
                         Sink *sink) {
  Direct *direct = &alltoall->direct;
  switch (alltoall->at) {
  case 0:
    note_what_can_fail(collective, entries, count);
    AWAIT(alltoall->at, pass_agree(collective));
    if (collective_is_over(collective)) break;
    direct_begin(direct, count);
    direct->is_confirmed = true;
    for (size_t i = 0; i < count; i++)
      direct_send(collective, direct, entries[i].rank, &entries[i].payload);
    AWAIT(alltoall->at, have_arrived(direct));
    AWAIT(alltoall->at, pass_agree(collective));
    direct->expected = length_of(&collective->pending.inbox[LANE_DATA]);
    AWAIT(alltoall->at, direct_finish(collective, direct, sink));
  }
  return finished(&alltoall->at);
}
