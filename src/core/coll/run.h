/* The life of a collective: its algorithm, which opens it; a verdict, if anything could fail after
 * the opening; and a report, if something did. A blocking call starts one and waits for it.
 *
 *   run_init(&collective, comm, "bcast", describe);
 *   ... collective_require, collective_fail ...
 *   run_start(&collective, algorithm);
 *   run_wait(&collective);
 *   ... collective.error ...
 *   run_free(&collective); */
#ifndef MPILUA_CORE_COLL_RUN_H
#define MPILUA_CORE_COLL_RUN_H

#include "core/coll/collective.h"

/* For a zeroed one. `name` is among what must agree. */
void run_init(Collective *collective, Comm *comm, const char *name,
              Description (*describe)(Collective *collective));
/* From here on it advances in every wait, and stays in place until it is done. False if the
 * algorithm is left out, since the collective has failed already. */
bool run_start(Collective *collective, Algorithm algorithm);
void run_wait(Collective *collective);
void run_free(Collective *collective);

/* Once it has failed: was the lowest rank that failed by itself another one? */
static inline bool run_failed_elsewhere(const Collective *collective, int rank) {
  const Ballot *agreed = &collective->agreed;
  return !agreed->absent && agreed->culprit != NOBODY && agreed->culprit != rank;
}

#endif
