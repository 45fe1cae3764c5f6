/* A communicator: some ranks of a channel, under a context number that they agreed on. */
#ifndef MPILUA_CORE_COMM_COMM_H
#define MPILUA_CORE_COMM_COMM_H

#include "core/comm/mailbox.h"

typedef struct Comm {
  Link link;        /* among all that exist */
  Channel *channel; /* NULL once MPI has ended */
  uint64_t context;
  int rank;
  int size;
  int *members; /* their ranks in the channel; NULL if the same */

  MPI_Comm user; /* for the raw layer and the C API */
  MPI_Comm bulk; /* private, for the large data of collectives */
  bool owns_user;
  struct Comm *owner; /* of the members and the handles: itself, unless it is light */

  struct Comm *parent; /* the nearest ancestor that matters to comm:try */
  struct Scope *scope; /* set in the communicator on which the ranks of a scope meet again */
  size_t references;
  size_t borrowers; /* the light communicators and the collectives that need its handles */
  bool closed;

  Mailbox mailbox;
  Map presences; /* presence.c */

  /* Its collectives: queue.c. */
  uint64_t sequence;     /* of the last that this rank has started */
  uint64_t oldest;       /* of those that are pending; 0 if there is none */
  uint64_t unsettled_by; /* the scope after which its ranks may be out of step, or 0 */
  Link pending;
  Link *first_inactive;
  int active_count;
  Link turns; /* for the handle `bulk` */
  Link early; /* the messages of those that this rank has yet to start */
} Comm;

/* Collective: opens a channel. It borrows the handle. */
Comm *comm_attach(MPI_Comm handle);
/* Takes over the two handles. */
Comm *comm_new(Comm *parent, uint64_t context, MPI_Comm user, MPI_Comm bulk);
/* A light communicator has its parent's ranks, and takes nothing of MPI's. */
Comm *comm_new_light(Comm *parent, uint64_t context);

/* Gives up the reference that a new communicator comes with. Local, and it never waits. Pending
 * requests still finish. */
void comm_close(Comm *comm);
void comm_release(Comm *comm);

static inline void comm_retain(Comm *comm) {
  comm->references++;
}

/* As the two above, and its handles stay as well. */
void comm_borrow(Comm *comm);
void comm_give_back(Comm *comm);

/* For a rank that is done with MPI. The structure stays, for the Lua values that outlive that. */
void comm_end(Comm *comm);
/* Drops the early messages of the collectives up to that one. */
void comm_drop_early(Comm *comm, uint64_t sequence);

/* How many hold handles of MPI's, which are scarce. */
size_t comm_count(void);
/* Readies a new handle of MPI's, before any rank may send on it. */
void comm_prepare_handle(MPI_Comm handle);
/* Collective. Returns MPI's error code. The duplicate is prepared. */
int comm_duplicate_handle(MPI_Comm handle, MPI_Comm *duplicate);

static inline int comm_channel_rank(const Comm *comm, int rank) {
  return comm->members ? comm->members[rank] : rank;
}

static inline Peer *comm_peer(const Comm *comm, int rank) {
  return channel_peer(comm->channel, comm_channel_rank(comm, rank));
}

static inline int comm_world_rank(const Comm *comm, int rank) {
  return channel_world_rank(comm->channel, comm_channel_rank(comm, rank));
}

/* The one that an envelope is for, or NULL if it is no longer known here. */
static inline Comm *comm_find(const Peer *sender, const Envelope *envelope) {
  return map_get(&sender->channel->comms, envelope->context);
}

/* Why this rank takes no more messages for a communicator. */
static inline Outcome comm_refusal(const Channel *channel) {
  return channel->closing ? OUTCOME_ENDED : OUTCOME_FREED;
}

#endif
