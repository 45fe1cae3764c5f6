/* Why a rank will never do what another is waiting for. */
#ifndef MPILUA_CORE_COMM_ABSENCE_H
#define MPILUA_CORE_COMM_ABSENCE_H

#include "core/comm/comm.h"

/* The order matters: from REASON_SCOPE_FAILED on, an absence only follows from another error. */
typedef enum {
  REASON_NONE,
  REASON_ENDED,
  REASON_FREED,
  REASON_LEFT_SCOPE, /* its function in comm:try has returned */
  REASON_SCOPE_FAILED,
  REASON_INTERRUPTED,
  REASON_SELF /* the waiting rank itself is the only one that could go on */
} Reason;

typedef struct {
  Reason reason;
  int rank;       /* ANY if all the others are gone */
  uint64_t scope; /* the context of the scope that it left or that failed */
} Absence;

/* Appends "waits for rank 2, which has ended" or the like. */
void absence_explain(const Comm *comm, const Absence *absence, Buffer *text);

#endif
