/* Proving that ranks wait for each other.
 *
 * A rank that has waited long enough searches the graph of who waits for whom:
 *
 * 1. It asks its partners for theirs, and so on. It stops at one that is not stuck, or that
 * searches too and has a higher priority. Priorities look random, so most searches end after O(log
 * P) questions, and a rank that computes is never asked twice before it answers.
 * 2. If all are stuck, it asks the other ranks as well, and keeps the largest set of suspects whose
 *    partners are all in that set.
 * 3. It has each suspect confirm that it is still in the same wait and has sent nothing since, and
 *    adds up what they have sent each other and received. If that comes to 0, no message is on its
 *    way between them, and none can ever go on. This is Mattern's four-counter method.
 *
 * The report goes to one rank for each innermost scope, which fails it; or else to the lowest,
 * which ends the job. */
#ifndef MPILUA_CORE_COMM_DEADLOCK_H
#define MPILUA_CORE_COMM_DEADLOCK_H

#include "core/comm/stuck.h"

/* In the slow path of `stuck_wait`, each time that it has been found not to be hopeless. */
void deadlock_search(void);
void deadlock_end_wait(void);

void deadlock_handle_reply(Peer *sender, const Envelope *envelope, size_t size);

#endif
