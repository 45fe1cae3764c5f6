#include "core/comm.h"

#include <stdlib.h>

#include "core/closing.h"
#include "core/message.h"
#include "core/packet.h"
#include "core/presence.h"
#include "core/support/fatal.h"

static size_t holding_handles;
/* Lua never finalizes what a finalizer makes while the state closes. This still owns those. */
static Link all_comms = {&all_comms, &all_comms};

static Comm *enroll(Family *family, uint64_t context, MPI_Comm user, MPI_Comm bulk) {
  Comm *comm = allocate_or_abort(sizeof *comm);
  *comm = (Comm){.family = family, .context = context, .user = user, .bulk = bulk, .references = 1};
  list_append(&all_comms, &comm->link);
  MPI_Comm_rank(bulk, &comm->rank);
  MPI_Comm_size(bulk, &comm->size);
  for (int lane = 0; lane < LANE_COUNT; lane++) list_clear(&comm->packets[lane]);
  fatal_check_memory(map_put(&family->comms, context, comm));
  return comm;
}

Comm *comm_attach(MPI_Comm handle) {
  MPI_Comm bulk = MPI_COMM_NULL;
  fatal_check_mpi(family_duplicate(handle, &bulk));
  Family *family = family_new(bulk);
  holding_handles++;
  return enroll(family, family->next_context++, handle, bulk);
}

/* Keeps a chain of duplicates, each freed after making the next, from growing without end. */
static void skip_closed_ancestors(Comm *comm) {
  /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not follow the count of references. */
  while (comm->parent && !comm->is_light && comm->parent->closed && !comm->parent->borrowers) {
    Comm *skipped = comm->parent;
    comm->parent = skipped->parent;
    if (comm->parent) comm_retain(comm->parent);
    comm_release(skipped);
  }
}

static void adopt(Comm *parent, Comm *child) {
  skip_closed_ancestors(parent);
  comm_retain(parent);
  child->parent = parent;
}

Comm *comm_new(Comm *parent, uint64_t context, MPI_Comm user, MPI_Comm bulk) {
  Comm *comm = enroll(parent->family, context, user, bulk);
  comm->members = family_translate(bulk, parent->family->channel);
  comm->owns_user = true;
  holding_handles++;
  adopt(parent, comm);
  return comm;
}

Comm *comm_new_light(Comm *parent, uint64_t context) {
  Comm *comm = enroll(parent->family, context, parent->user, parent->bulk);
  comm->members = parent->members;
  comm->is_light = true;
  parent->borrowers++;
  adopt(parent, comm);
  return comm;
}

static void free_handles(Comm *comm) {
  if (comm->is_light || comm->bulk == MPI_COMM_NULL) return;
  if (comm->owns_user) MPI_Comm_free(&comm->user);
  MPI_Comm_free(&comm->bulk);
  holding_handles--;
}

/* A light communicator lends on what it borrowed, so its parent is let go only after it. */
static void return_handles(Comm *comm) {
  while (comm->closed && !comm->borrowers) {
    free_handles(comm);
    if (!comm->is_light) return;
    comm = comm->parent;
    comm->borrowers--;
  }
}

Outcome comm_refusal(const Family *family) {
  return family->closing ? OUTCOME_ENDED : OUTCOME_FREED;
}

static void stop_receiving(Comm *comm) {
  packet_drop_until(comm, UINT64_MAX);
  mailbox_drop_arrivals(&comm->mailbox, 0, comm_refusal(comm->family));
}

void comm_close(Comm *comm) {
  comm->closed = true;
  if (comm->family) stop_receiving(comm);
  return_handles(comm);
  comm_release(comm);
}

void comm_retain(Comm *comm) {
  comm->references++;
}

static void destroy(Comm *comm) {
  if (comm->family) {
    map_remove(&comm->family->comms, comm->context);
    if (comm->family->comms.count == 0) closing_start(comm->family);
  }
  list_remove(&comm->link);
  mailbox_free(&comm->mailbox);
  presence_forget(comm);
  if (!comm->is_light) free(comm->members);
  free(comm);
}

void comm_release(Comm *comm) {
  while (comm && --comm->references == 0) {
    Comm *parent = comm->parent;
    destroy(comm);
    comm = parent;
  }
}

/* The structures stay, for the Lua values that may outlive MPI. */
void comm_end_all(Family *family) {
  size_t cursor = 0;
  for (const MapSlot *slot; (slot = map_next(&family->comms, &cursor));) {
    Comm *comm = slot->value;
    if (comm->in_collective) fatal_error("it exits in the middle of a collective");
    message_cancel_since(comm, 0);
    stop_receiving(comm);
    free_handles(comm);
    comm->family = NULL;
  }
  map_free(&family->comms);
}

size_t comm_count(void) {
  return holding_handles;
}

int comm_world_rank(const Comm *comm, int rank) {
  int peer = comm_peer(comm, rank);
  return comm->family->world_ranks ? comm->family->world_ranks[peer] : peer;
}
