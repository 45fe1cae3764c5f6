/* A communicator: some ranks of a family, under a context number that they agreed on. */
#ifndef MPILUA_CORE_COMM_H
#define MPILUA_CORE_COMM_H

#include "core/mailbox.h"

typedef enum { LANE_ORDERED, LANE_DIRECT, LANE_COUNT } Lane;

typedef struct Comm {
  Link link;      /* among all that exist */
  Family *family; /* NULL once MPI has ended */
  uint64_t context;
  int rank;
  int size;
  int *members; /* their ranks in the family; NULL if the same */

  MPI_Comm user; /* for the raw layer and the C API */
  MPI_Comm bulk; /* private, for the large data of collectives */
  bool owns_user;

  struct Comm *parent; /* the nearest ancestor that matters to comm:try */
  bool is_light;       /* it borrows its parent's members and handles */
  struct Scope *scope; /* set in the communicator on which the ranks of a scope meet again */
  size_t references;
  size_t borrowers;
  bool closed;

  uint64_t sequence; /* of the last collective that this rank entered */
  bool in_collective;
  Link packets[LANE_COUNT];
  Mailbox mailbox;
  Map presences;
} Comm;

/* Collective: starts a family. It borrows the handle. */
Comm *comm_attach(MPI_Comm handle);
/* Takes over the two handles. */
Comm *comm_new(Comm *parent, uint64_t context, MPI_Comm user, MPI_Comm bulk);
Comm *comm_new_light(Comm *parent, uint64_t context);

/* Gives up the reference that a new communicator comes with. Local, and it never waits. Pending
 * requests still finish. */
void comm_close(Comm *comm);
void comm_retain(Comm *comm);
void comm_release(Comm *comm);
/* For a rank that is done with MPI: it will receive nothing more. */
void comm_end_all(Family *family);

/* How many hold handles of MPI's, which are scarce. */
size_t comm_count(void);

static inline int comm_peer(const Comm *comm, int rank) {
  return comm->members ? comm->members[rank] : rank;
}

int comm_world_rank(const Comm *comm, int rank);
/* Why this rank takes no more envelopes for a communicator, which may be unknown (NULL). */
Outcome comm_refusal(const Family *family);

#endif
