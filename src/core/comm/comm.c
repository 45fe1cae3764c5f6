#include "core/comm/comm.h"

#include <stdlib.h>

#include "core/support/fatal.h"
#include "core/support/quirks.h"
#include "core/transport/closing.h"
#include "core/transport/settings.h"
#include "core/transport/wait.h"

static size_t holding_handles;
/* Lua never finalizes what a finalizer makes while the state closes. This still owns those. */
static Link all_comms = {&all_comms, &all_comms};

void comm_prepare_handle(MPI_Comm handle) {
  MPI_Comm_set_errhandler(handle, MPI_ERRORS_RETURN);
  quirks_discard_leftovers(handle);
}

int comm_duplicate_handle(MPI_Comm handle, MPI_Comm *duplicate) {
  MPI_Request request = MPI_REQUEST_NULL;
  int code = MPI_Comm_idup(handle, duplicate, &request);
  if (code == MPI_SUCCESS) code = wait_for_request(&request, MPI_STATUS_IGNORE);
  if (code == MPI_SUCCESS)
    comm_prepare_handle(*duplicate);
  else
    *duplicate = MPI_COMM_NULL;
  return code;
}

static Comm *enroll(Channel *channel, uint64_t context, MPI_Comm user, MPI_Comm bulk) {
  Comm *comm = allocate_or_abort(sizeof *comm);
  *comm = (Comm){.channel = channel, .context = context, .user = user, .bulk = bulk};
  comm->owner = comm;
  comm->references = 1;
  list_append(&all_comms, &comm->link);
  MPI_Comm_rank(bulk, &comm->rank);
  MPI_Comm_size(bulk, &comm->size);
  list_clear(&comm->pending);
  list_clear(&comm->turns);
  list_clear(&comm->early);
  comm->first_inactive = &comm->pending;
  fatal_check_memory(map_put(&channel->comms, context, comm));
  return comm;
}

Comm *comm_attach(MPI_Comm handle) {
  MPI_Comm bulk = MPI_COMM_NULL;
  MPI_Comm envelopes = MPI_COMM_NULL;
  fatal_check_mpi(comm_duplicate_handle(handle, &bulk));
  fatal_check_mpi(comm_duplicate_handle(bulk, &envelopes));
  Channel *channel = channel_new(envelopes);
  settings_agree(channel);
  list_append(&channels, &channel->link);
  holding_handles++;
  return enroll(channel, channel->next_context++, handle, bulk);
}

/* Keeps a chain of duplicates, each freed after making the next, from growing without end. */
static void skip_closed_ancestors(Comm *comm) {
  /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not follow the count of references. */
  while (comm->parent && comm->owner == comm && comm->parent->closed && !comm->parent->borrowers) {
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
  Comm *comm = enroll(parent->channel, context, user, bulk);
  comm->members = channel_translate(bulk, parent->channel->handle);
  comm->owns_user = true;
  holding_handles++;
  adopt(parent, comm);
  return comm;
}

Comm *comm_new_light(Comm *parent, uint64_t context) {
  Comm *comm = enroll(parent->channel, context, parent->user, parent->bulk);
  comm->members = parent->members;
  comm->owner = parent->owner;
  parent->borrowers++;
  adopt(parent, comm);
  return comm;
}

static void free_handles(Comm *comm) {
  if (comm->owner != comm || comm->bulk == MPI_COMM_NULL) return;
  if (comm->owns_user) MPI_Comm_free(&comm->user);
  MPI_Comm_free(&comm->bulk);
  holding_handles--;
}

/* A light communicator lends on what it borrowed, so its parent is let go only after it. */
static void return_handles(Comm *comm) {
  while (comm->closed && !comm->borrowers) {
    free_handles(comm);
    if (comm->owner == comm) return;
    comm = comm->parent;
    comm->borrowers--;
  }
}

void comm_borrow(Comm *comm) {
  comm->borrowers++;
  comm_retain(comm);
}

void comm_give_back(Comm *comm) {
  comm->borrowers--;
  return_handles(comm);
  comm_release(comm);
}

void comm_drop_early(Comm *comm, uint64_t sequence) {
  for (Link *link = comm->early.next, *next = NULL; link != &comm->early; link = next) {
    next = link->next;
    Message *message = CONTAINER_OF(link, Message, links);
    if (message->envelope.number > sequence) continue;
    list_remove(link);
    message_free(message, OUTCOME_DROPPED);
  }
}

static void stop_receiving(Comm *comm) {
  comm_drop_early(comm, UINT64_MAX);
  mailbox_drop_messages(&comm->mailbox, 0, comm_refusal(comm->channel));
}

void comm_close(Comm *comm) {
  comm->closed = true;
  if (comm->channel) stop_receiving(comm);
  return_handles(comm);
  comm_release(comm);
}

static void destroy(Comm *comm) {
  if (comm->channel) {
    map_remove(&comm->channel->comms, comm->context);
    if (comm->channel->comms.count == 0) closing_start(comm->channel);
  }
  list_remove(&comm->link);
  mailbox_free(&comm->mailbox);
  size_t cursor = 0;
  for (const MapSlot *slot; (slot = map_next(&comm->presences, &cursor));) free(slot->value);
  map_free(&comm->presences);
  if (comm->owner == comm) free(comm->members);
  free(comm);
}

void comm_release(Comm *comm) {
  while (comm && --comm->references == 0) {
    Comm *parent = comm->parent;
    destroy(comm);
    comm = parent;
  }
}

void comm_end(Comm *comm) {
  stop_receiving(comm);
  free_handles(comm);
  comm->channel = NULL;
}

size_t comm_count(void) {
  return holding_handles;
}
