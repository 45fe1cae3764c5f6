/* The message of a collective that has failed. Its details are gathered only now, in passes of
 * their own, so a collective that succeeds pays nothing for file names and lines. */
#ifndef MPILUA_CORE_COLL_REPORT_H
#define MPILUA_CORE_COLL_REPORT_H

#include "core/coll/collective.h"

/* As in resume.h: writes the collective's `error`. Collective, unless a rank is absent. */
bool report_run(Collective *collective);
/* Local: writes this rank's call and cause there. */
void report_own_failure(Collective *collective);

/* The two forms of any call's error. Both append to `message`. */
void report_cause(Description call, int rank, Span cause, Buffer *message);
/* Also lets the open scopes know why this rank is about to raise. */
void report_absence(Description call, const Comm *comm, const Absence *absence, Buffer *message);

#endif
