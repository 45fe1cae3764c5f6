/* The two collectives of a comm:try, which enter and leave its scope (comm/scope.h).
 *
 * Cost: two passes to enter and one to leave. If a rank has failed, the ranks then make sure that
 * all their messages have arrived, and a further pass has them drop those of the scope and go on
 * from a sequence number that none has used. */
#ifndef MPILUA_CORE_COLL_TRY_H
#define MPILUA_CORE_COLL_TRY_H

#include "core/coll/derive.h"

/* Start with a zeroed one. */
typedef struct {
  Scope scope;
  Derive derive;
  int at;
  Map contacted; /* the scope's, which no longer changes */
  size_t cursor;
  Peer *flushed;
  uint64_t place;
  int failed_rank; /* whose error stands for the scope, or NOBODY */
} Try;

/* Both are as in resume.h. If the first succeeds, the scope is open. */
bool try_enter(Collective *collective, Try *try, const Comm *covered);
/* For a collective on `scope.meeting`. If a rank has failed, another one on it must follow, before
 * scope_close. */
bool try_leave(Collective *collective, Try *try, bool has_raised);

#endif
