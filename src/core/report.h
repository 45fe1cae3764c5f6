/* The message of a collective that failed. Its details are gathered only now. */
#ifndef MPILUA_CORE_REPORT_H
#define MPILUA_CORE_REPORT_H

#include "core/call.h"

/* Collective, unless a rank is absent. Appends to `message`. */
void report_failure(Call *call, Buffer *message);
/* Local: appends this rank's call and cause. */
void report_own_failure(Call *call, Buffer *message);

/* The two forms of any call's error. Both append to `message`. */
void report_cause(Description call, int rank, Span cause, Buffer *message);
/* Also lets the open scopes know why this rank is about to raise. */
void report_absence(Description call, const Comm *comm, const Absence *absence, Buffer *message);

#endif
