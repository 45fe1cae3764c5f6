/* Finding out that a rank will never do what another is waiting for. A rank that has waited for a
 * while asks, so leaving costs nothing however many ranks there are. */
#ifndef MPILUA_CORE_PRESENCE_H
#define MPILUA_CORE_PRESENCE_H

#include "core/comm.h"

typedef enum {
  REASON_NONE,
  REASON_ENDED,
  REASON_FREED,
  REASON_LEFT_SCOPE, /* its function in comm:try has returned */
  REASON_SCOPE_FAILED,
  REASON_INTERRUPTED,
  REASON_SELF /* the waiting rank itself is the only one that could send */
} Reason;

typedef struct {
  Reason reason;
  int rank;       /* ANY if all the others are gone */
  uint64_t scope; /* the context of the scope that it left or that failed */
} Absence;

/* For the slow path of a wait, to be called again and again. `rank` may be ANY. True if that rank
 * will send nothing more on `comm` that this rank could use, and all it did send has arrived. */
bool presence_is_gone(Comm *comm, int rank, Absence *absence);
/* Appends "waits for rank 2, which has ended" or the like. */
void presence_explain(const Comm *comm, const Absence *absence, Buffer *text);

/* Has this rank answer that it has ended, while it waits to let go of a buffer on its way out. */
void presence_set_leaving(bool leaving);

/* These handle an ENVELOPE_QUESTION, for a communicator that may be unknown, and the answer. */
void presence_asked(Family *family, const Comm *comm, int peer, const Envelope *envelope);
void presence_answered(Comm *comm, const Envelope *envelope);
void presence_forget(Comm *comm);

#endif
