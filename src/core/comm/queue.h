/* The pending collectives of each communicator, in the order in which they were started.
 *
 * All ranks start them in the same order, so a sequence number matches their messages. The oldest
 * few are active: they advance side by side whenever anything happens. The rest wait, so that a
 * poll costs the same with thousands pending. The oldest of all is active on every rank that has
 * not finished it, so there is always one that can go on. */
#ifndef MPILUA_CORE_COMM_QUEUE_H
#define MPILUA_CORE_COMM_QUEUE_H

#include "core/comm/operation.h"

/* Messages in one lane keep their order, and never match a receive in another. */
typedef enum { LANE_PASS, LANE_DATA, LANE_COUNT } Lane;

typedef struct Pending {
  Operation operation;
  Comm *comm;
  uint64_t sequence;
  uint64_t date; /* as of a message */
  /* Goes as far as it can without waiting. True at the end. */
  bool (*advance)(struct Pending *pending);
  bool is_done;
  bool has_opened; /* so all ranks have started it */
  uint64_t steps;  /* goes up whenever it gets further */

  /* The rank that it needs, or NOBODY. If that one will never take part, `absence` says why. */
  int partner;
  double needed_since;
  Absence absence;

  Link inbox[LANE_COUNT];
  Link link, active_link, turn_link;
} Pending;

/* Never hopeless: a collective finds an absent partner by itself, and then ends with an error. */
extern const OperationKind queue_kind;

/* Gives it the next sequence number, and advances it. It stays in place until it is done. */
void queue_start(Pending *pending, Comm *comm, bool (*advance)(Pending *pending));

static inline void queue_set_partner(Pending *pending, int rank) {
  if (pending->partner == rank) return;
  pending->partner = rank;
  pending->needed_since = 0;
  pending->absence.reason = REASON_NONE;
}

/* May it use the handle `bulk`? MPI needs all ranks to do that in the same order. */
static inline bool queue_is_turn(const Pending *pending) {
  return pending->comm->owner->turns.next == &pending->turn_link;
}

bool queue_has_any_covered(const Scope *scope);
/* Any of the pending ones, or NULL. */
Pending *queue_any(void);
size_t queue_count(void);

/* Adds the ranks that the active ones need: those of `comm`, or with NULL those of the partners'
 * channel. False if one of them can go on without any. */
bool queue_add_partners(Partners *partners, const Comm *comm);

void queue_handle_message(Peer *sender, const Envelope *envelope, size_t size);

#endif
