#include "core/derive.h"

bool derive_context(Call *call, uint64_t *context) {
  Family *family = call->comm->family;
  call->ballot.maximum = family->next_context;
  if (!call_agree(call)) return false;
  *context = call->agreed.maximum;
  family->next_context = *context + 1;
  return true;
}

/* MPI has no nonblocking split. But every rank is here, and owes the others nothing. */
static int split(Comm *parent, Recipe recipe, MPI_Comm *part) {
  envelope_flush();
  if (recipe.how == DERIVE_BY_NODE)
    return MPI_Comm_split_type(parent->bulk, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, part);
  int color = recipe.color == NOBODY ? MPI_UNDEFINED : recipe.color;
  return MPI_Comm_split(parent->bulk, color, recipe.key, part);
}

static int make_bulk(Comm *parent, Recipe recipe, MPI_Comm *bulk) {
  if (recipe.how == DERIVE_DUPLICATE) return family_duplicate(parent->bulk, bulk);
  int code = split(parent, recipe, bulk);
  if (code != MPI_SUCCESS) *bulk = MPI_COMM_NULL;
  if (*bulk != MPI_COMM_NULL) family_prepare(*bulk);
  return code;
}

static Comm *make(Call *call, Recipe recipe, uint64_t context) {
  MPI_Comm bulk = MPI_COMM_NULL;
  MPI_Comm user = MPI_COMM_NULL;
  int code = make_bulk(call->comm, recipe, &bulk);
  if (bulk != MPI_COMM_NULL) code = family_duplicate(bulk, &user);
  if (user != MPI_COMM_NULL) return comm_new(call->comm, context, user, bulk);
  if (bulk != MPI_COMM_NULL) MPI_Comm_free(&bulk);
  if (code != MPI_SUCCESS) call_fail(call, "MPI can make no more communicators; free some");
  return NULL;
}

/* The verdict also keeps any rank from using the communicator before all know it. */
Comm *derive_comm(Call *call, Recipe recipe) {
  if (recipe.how != DERIVE_LIGHT && comm_count() >= MOST_COMMUNICATORS)
    call_fail(call, "too many communicators: %d are in use; free some", MOST_COMMUNICATORS);
  call->ballot.flags |= BALLOT_NEEDS_VERDICT;
  uint64_t context = 0;
  if (!derive_context(call, &context)) return NULL;
  if (recipe.how == DERIVE_LIGHT) return comm_new_light(call->comm, context);
  return make(call, recipe, context);
}
