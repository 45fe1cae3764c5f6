/* Anything that a call waits for and that other ranks must bring about: a send, a receive, a probe,
 * a collective, one of several requests. await.h waits for one. */
#ifndef MPILUA_CORE_COMM_OPERATION_H
#define MPILUA_CORE_COMM_OPERATION_H

#include "core/comm/partners.h"

typedef struct {
  const struct OperationKind *kind;
  bool is_awaited; /* by a call that will not return without it */
} Operation;

typedef struct OperationKind {
  bool (*is_done)(Operation *operation);
  /* Optional, and asked again and again in the slow path of a wait. */
  bool (*is_hopeless)(Operation *operation, Absence *absence);
  /* Optional; without it the wait never counts as stuck. As in StuckWait. */
  bool (*add_partners)(Operation *operation, Partners *partners);
} OperationKind;

static inline bool operation_is_done(Operation *operation) {
  return operation->kind->is_done(operation);
}

static inline bool operation_is_hopeless(Operation *operation, Absence *absence) {
  return operation->kind->is_hopeless && operation->kind->is_hopeless(operation, absence);
}

static inline bool operation_add_partners(Operation *operation, Partners *partners) {
  return operation->kind->add_partners && operation->kind->add_partners(operation, partners);
}

#endif
