#include "core/bundle.h"

#include <string.h>

typedef struct {
  int32_t rank;
  uint32_t size;
} Record;

static void append(Bundle *bundle, const void *data, size_t size) {
  if (!buffer_append(&bundle->records.head, data, size))
    call_fail(bundle->call, "not enough memory");
}

static Parcel *pack(Cargo *cargo) {
  return &CONTAINER_OF(cargo, Bundle, cargo)->records;
}

static void absorb(Cargo *cargo, Parcel *received, Placement placement) {
  (void)placement;
  append(CONTAINER_OF(cargo, Bundle, cargo), received->head.data, received->head.size);
}

static void deliver(Cargo *cargo, Parcel *result) {
  Bundle *bundle = CONTAINER_OF(cargo, Bundle, cargo);
  for (size_t offset = 0; offset < result->head.size; bundle->delivered++) {
    Record record;
    memcpy(&record, result->head.data + offset, sizeof record);
    Parcel parcel = parcel_view(result->head.data + offset + sizeof record, record.size);
    bundle->receiver->take(bundle->receiver, record.rank, &parcel);
    offset += sizeof record + record.size;
  }
}

void bundle_begin(Bundle *bundle, Call *call, int audience, Receiver *receiver) {
  *bundle =
      (Bundle){.cargo = {pack, absorb, deliver, audience}, .call = call, .receiver = receiver};
}

size_t bundle_cost(const Parcel *parcel) {
  return sizeof(Record) + parcel->head.size;
}

void bundle_add(Bundle *bundle, int rank, const Parcel *parcel) {
  append(bundle, &(Record){rank, (uint32_t)parcel->head.size}, sizeof(Record));
  append(bundle, parcel->head.data, parcel->head.size);
  if (parcel->fragile) bundle->call->ballot.flags |= BALLOT_NEEDS_VERDICT;
}

bool bundle_pass(Bundle *bundle) {
  Call *call = bundle->call;
  call->ballot.sum = bundle->records.head.size;
  bool goes_on = tree_pass(call, &bundle->cargo);
  if (goes_on && call->agreed.sum > call->comm->family->ride_limit) call->needs_verdict = true;
  parcel_free(&bundle->records);
  return goes_on;
}
