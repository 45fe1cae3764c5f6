/* Chooses how to reduce an array, and reduces a small one in the opening. */
#include <stdlib.h>
#include <string.h>

#include "core/typed.h"

typedef struct {
  Cargo cargo;
  Call *call;
  Typed *typed;
  void *scratch;
  Parcel partial;
} Rider;

static Parcel *pack(Cargo *cargo) {
  Rider *rider = CONTAINER_OF(cargo, Rider, cargo);
  return rider->call->has_failed ? NULL : &rider->partial;
}

static void absorb(Cargo *cargo, Parcel *received, Placement placement) {
  Rider *rider = CONTAINER_OF(cargo, Rider, cargo);
  const void *mine = rider->partial.head.data;
  const void *theirs = received->head.data;
  bool mine_is_left = placement == RECEIVED_GOES_RIGHT;
  rider->typed->combine(rider->typed, rider->scratch, mine_is_left ? mine : theirs,
                        mine_is_left ? theirs : mine, rider->typed->count);
  rider->partial.head.data = rider->scratch;
}

static void deliver(Cargo *cargo, Parcel *result) {
  memmove(CONTAINER_OF(cargo, Rider, cargo)->typed->output, result->head.data, result->head.size);
}

/* Partial results stay out of the output, which a disagreement must leave untouched. */
static void reduce_in_opening(Call *call, Typed *typed, int audience, size_t bytes) {
  Rider rider = {.cargo = {pack, absorb, deliver, audience},
                 .call = call,
                 .typed = typed,
                 .scratch = malloc(bytes + 1),
                 .partial = parcel_view(typed->input, bytes)};
  if (!rider.scratch) call_fail(call, "not enough memory");
  if (typed->builtin == BUILTIN_COUNT) call->ballot.flags |= BALLOT_COMBINES_ONCE;
  tree_pass(call, &rider.cargo);
  free(rider.scratch);
}

void typed_reduce(Call *call, Typed *typed, int audience) {
  const Family *family = call->comm->family;
  size_t bytes = typed->count * dtype_size(typed->dtype);
  if (bytes <= family->ride_limit)
    reduce_in_opening(call, typed, audience, bytes);
  else if (!family->prefers_mpi || !typed_reduce_by_mpi(call, typed, audience))
    typed_reduce_by_halving(call, typed, audience);
}
