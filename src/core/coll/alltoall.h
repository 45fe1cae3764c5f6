/* alltoall, and its sparse form, exchange. In both each sink gets the entry that each rank has for
 * it, straight from that rank.
 *
 * Cost: the opening, and a message for each entry. In an exchange a rank does not know how many are
 * to come. It joins a second pass once its own have arrived, so after that pass all have: the
 * nonblocking consensus of Hoefler, Siebert and Lumsdaine. */
#ifndef MPILUA_CORE_COLL_ALLTOALL_H
#define MPILUA_CORE_COLL_ALLTOALL_H

#include "core/coll/direct.h"

/* Start with a zeroed one. */
typedef struct {
  int at;
  Direct direct;
} Alltoall;

/* Both are as in resume.h. The first takes an entry for each rank, in order. */
bool alltoall_run(Collective *collective, Alltoall *alltoall, Entry *entries, Sink *sink);
bool alltoall_run_sparse(Collective *collective, Alltoall *alltoall, Entry *entries, size_t count,
                         Sink *sink);

#endif
