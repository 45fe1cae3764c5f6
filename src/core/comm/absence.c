#include "core/comm/absence.h"

#include "core/support/fatal.h"

static const char *const explanations[] = {
    [REASON_ENDED] = "has ended",
    [REASON_FREED] = "has freed the communicator",
    [REASON_LEFT_SCOPE] = "has gone past it, to the end of comm:try or of the statement",
    [REASON_SCOPE_FAILED] = "was given up, since a rank failed inside comm:try",
    [REASON_INTERRUPTED] = "was interrupted",
    [REASON_SELF] = "waits for something that only this rank could do"};

void absence_explain(const Comm *comm, const Absence *absence, Buffer *text) {
  const char *explanation = explanations[absence->reason];
  int rank = absence->rank;
  if (absence->reason >= REASON_SCOPE_FAILED)
    fatal_check_memory(buffer_format(text, "%s", explanation));
  else if (rank == ANY)
    fatal_check_memory(
        buffer_format(text, "waits for any rank, but every other rank %s", explanation));
  else if (comm_world_rank(comm, rank) == rank)
    fatal_check_memory(buffer_format(text, "waits for rank %d, which %s", rank, explanation));
  else
    fatal_check_memory(buffer_format(text, "waits for rank %d (rank %d of the world), which %s",
                                     rank, comm_world_rank(comm, rank), explanation));
}
