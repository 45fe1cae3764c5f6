#include "binding/raw/buffers.h"

#include "binding/call/values.h"
#include "core/support/quirks.h"

RawBuffers raw_read_buffers(RawCall *call, int send_index, int receive_index) {
  Array *send = send_index ? raw_buffer(call, send_index, "the send buffer") : NULL;
  Array *receive = receive_index ? raw_buffer(call, receive_index, "the receive buffer") : NULL;
  bool is_same = send && send == receive;
  return (RawBuffers){send, receive, is_same || values_check_overlap(call->L, receive, send)};
}

const void *raw_source(const RawBuffers *buffers) {
  if (buffers->in_place) return MPI_IN_PLACE;
  if (!buffers->send) return NULL;
  return buffers->send->count ? buffers->send->data : quirks_empty_buffer();
}

void *raw_target(const RawBuffers *buffers) {
  return buffers->receive ? buffers->receive->data : NULL;
}

void raw_check_count(RawCall *call, const Array *buffer, size_t count, const char *what) {
  if (buffer->count != count)
    call_fail(call->L, "%s has %I elements, but its size must be %I", what,
              (lua_Integer)buffer->count, (lua_Integer)count);
}

int raw_block_count(RawCall *call, const Array *whole, const Array *part, bool in_place) {
  if (!whole) return (int)part->count;
  size_t size = (size_t)call->comm->size;
  if (part && !in_place)
    raw_check_count(call, whole, part->count * size, "the buffer with a block for each rank");
  if (whole->count % size != 0)
    call_fail(call->L, "a buffer of %I elements has no equal size for each of %d ranks",
              (lua_Integer)whole->count, call->comm->size);
  return (int)(whole->count / size);
}

int *raw_layout_room(RawCall *call, int layouts) {
  size_t bytes = 2 * (size_t)layouts * (size_t)call->comm->size * sizeof(int);
  int *room = lua_newuserdatauv(call->L, bytes, 0);
  raw_check_again(call);
  raw_keep(call, lua_gettop(call->L));
  return room;
}

static void read_list(RawCall *call, int index, const char *what, size_t limit, bool or_total,
                      int *values) {
  lua_State *L = call->L;
  arguments_counts(L, index, call->comm, what, or_total);
  for (int rank = 0; rank < call->comm->size; rank++) {
    lua_Integer value = arguments_count_of(L, index, rank, "each count and displacement");
    if (value < 0 || (size_t)value > limit)
      call_fail(L, "%s[%d] is %I, outside a buffer of %I elements", what, rank + 1, value,
                (lua_Integer)limit);
    values[rank] = (int)value;
  }
}

RawLayout raw_read_layout(RawCall *call, int index, const Array *buffer, int *room) {
  RawLayout layout = {room, room + call->comm->size};
  read_list(call, index, "counts", buffer->count, false, layout.counts);
  read_list(call, index + 1, "displacements", buffer->count, true, layout.displacements);
  for (int rank = 0; rank < call->comm->size; rank++)
    if ((size_t)layout.counts[rank] + (size_t)layout.displacements[rank] > buffer->count)
      call_fail(call->L, "the block of rank %d ends outside a buffer of %I elements", rank,
                (lua_Integer)buffer->count);
  return layout;
}
