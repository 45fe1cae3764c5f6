#include "core/coll/concatenation.h"

#include <string.h>

#include "core/coll/pass.h"
#include "core/coll/peers.h"

typedef struct {
  int32_t rank;
  uint32_t size;
} Header;

static void append(Collective *collective, Concatenation *all, const void *data, size_t size) {
  if (!buffer_append(&all->entries.head, data, size))
    collective_fail(collective, "not enough memory");
}

static Payload *get(Operand *operand) {
  return &CONTAINER_OF(operand, Concatenation, operand)->entries;
}

static void combine(Operand *operand, Payload *received, Placement placement) {
  (void)placement;
  Concatenation *all = CONTAINER_OF(operand, Concatenation, operand);
  append(all->collective, all, received->head.data, received->head.size);
}

size_t concatenation_cost(const Payload *payload) {
  return sizeof(Header) + payload->head.size;
}

void concatenation_add(Collective *collective, Concatenation *all, int rank,
                       const Payload *payload) {
  append(collective, all, &(Header){rank, (uint32_t)payload->head.size}, sizeof(Header));
  append(collective, all, payload->head.data, payload->head.size);
  if (payload->fragile) collective->ballot.flags |= BALLOT_NEEDS_VERDICT;
}

static void deliver(Concatenation *all, Sink *sink) {
  const Buffer *bytes = &all->result->head;
  for (size_t offset = 0; offset < bytes->size; all->delivered++) {
    Header header;
    memcpy(&header, bytes->data + offset, sizeof header);
    Payload payload = payload_view(bytes->data + offset + sizeof header, header.size);
    sink->take(sink, header.rank, &payload);
    offset += sizeof header + header.size;
  }
}

bool concatenation_run(Collective *collective, Concatenation *all, int root, Sink *sink) {
  const Comm *comm = collective->comm;
  switch (all->at) {
  case 0:
    all->operand = (Operand){get, combine, NULL};
    all->collective = collective;
    collective->ballot.sum = all->entries.head.size;
    if (root != EVERYONE) collective->ballot.flags |= BALLOT_UP_THE_TREE;
    AWAIT(all->at, pass_run(collective, &all->operand));
    if (collective_is_over(collective)) break;
    collective->needs_verdict |= collective->agreed.sum > comm->channel->eager_limit;
    all->result = pass_has_result(collective) ? &all->entries : NULL;
    if (root > 0 && comm->rank == 0) {
      peers_send(collective, &all->send, (PeerMessage){LANE_PASS, root, .payload = all->result});
      AWAIT(all->at, peers_have_sent(collective, &all->send));
    } else if (root > 0 && comm->rank == root) {
      AWAIT(all->at, peers_receive(collective, LANE_PASS, 0, &all->message, NULL));
      AWAIT(all->at, peers_fetch(collective, all->message, NULL, &all->result));
    }
    if (!collective_is_for(collective, root)) break;
    if (all->result)
      deliver(all, sink);
    else
      collective->lacks_operand = true;
  }
  peers_drop(&all->message);
  payload_free(&all->entries);
  return finished(&all->at);
}
