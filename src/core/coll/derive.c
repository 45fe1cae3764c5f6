#include "core/coll/derive.h"

#include "core/coll/pass.h"
#include "core/coll/resume.h"

/* MPI has no nonblocking split. But every rank is on its way here, and needs nothing more. */
static int split(const Comm *parent, const Derive *derive, MPI_Comm *part) {
  if (derive->how == DERIVE_BY_NODE)
    return MPI_Comm_split_type(parent->bulk, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, part);
  int color = derive->color == NOBODY ? MPI_UNDEFINED : derive->color;
  return MPI_Comm_split(parent->bulk, color, derive->key, part);
}

static int make_bulk(const Comm *parent, const Derive *derive, MPI_Comm *bulk) {
  if (derive->how == DERIVE_DUPLICATE) return comm_duplicate_handle(parent->bulk, bulk);
  int code = split(parent, derive, bulk);
  if (code != MPI_SUCCESS) *bulk = MPI_COMM_NULL;
  if (*bulk != MPI_COMM_NULL) comm_prepare_handle(*bulk);
  return code;
}

static Comm *make(Collective *collective, const Derive *derive) {
  if (derive->how == DERIVE_LIGHT) return comm_new_light(collective->comm, derive->context);
  MPI_Comm bulk = MPI_COMM_NULL;
  MPI_Comm user = MPI_COMM_NULL;
  int code = make_bulk(collective->comm, derive, &bulk);
  if (bulk != MPI_COMM_NULL) code = comm_duplicate_handle(bulk, &user);
  if (user != MPI_COMM_NULL) return comm_new(collective->comm, derive->context, user, bulk);
  if (bulk != MPI_COMM_NULL) MPI_Comm_free(&bulk);
  if (code != MPI_SUCCESS)
    collective_fail(collective, "MPI can make no more communicators; free some");
  return NULL;
}

bool derive_run(Collective *collective, Derive *derive) {
  Channel *channel = collective->comm->channel;
  switch (derive->at) {
  case 0:
    if (derive->how != DERIVE_LIGHT && comm_count() >= MOST_COMMUNICATORS)
      collective_fail(collective, "too many communicators: %d are in use; free some",
                      MOST_COMMUNICATORS);
    collective->ballot.flags |= BALLOT_NEEDS_VERDICT;
    collective->ballot.maximum = channel->next_context;
    AWAIT(derive->at, pass_agree(collective));
    if (collective_is_over(collective)) break;
    derive->context = collective->agreed.maximum;
    channel->next_context = derive->context + 1;
    AWAIT(derive->at, derive->how == DERIVE_LIGHT || queue_is_turn(&collective->pending));
    derive->made = make(collective, derive);
  }
  return finished(&derive->at);
}
