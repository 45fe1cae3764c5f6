/* Waiting for an operation. The wait ends with proof that it is hopeless, and takes part in the
 * search for deadlocks. */
#ifndef MPILUA_CORE_COMM_AWAIT_H
#define MPILUA_CORE_COMM_AWAIT_H

#include "core/comm/operation.h"

/* False if the wait was given up; the operation is then still pending. */
bool await_operation(Operation *operation, Absence *absence);

#endif
