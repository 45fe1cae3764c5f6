/* Moving raw bytes inside a collective whose ranks have agreed on the sizes, and have the room. It
 * goes over the communicator's private handle, one collective at a time. */
#ifndef MPILUA_CORE_COLL_BULK_H
#define MPILUA_CORE_COLL_BULK_H

#include "core/coll/collective.h"
#include "core/transport/stream.h"

/* Start with a zeroed one. */
typedef struct {
  Stream sends;
  Stream receives; /* or broadcasts, or a collective of MPI's */
  bool is_running;
  bool is_swapping;
} Bulk;

/* If all ranks add their runs in one common order, such as by distance, it cannot deadlock. */
void bulk_add_send(const Collective *collective, Bulk *bulk, int destination, Span bytes);
void bulk_add_receive(const Collective *collective, Bulk *bulk, int source, Span bytes);
void bulk_add_broadcast(const Collective *collective, Bulk *bulk, int root, Span bytes);
/* For a nonblocking collective that returned `code`. It may be issued once queue_is_turn. */
void bulk_add_request(Bulk *bulk, int code, const MPI_Request *request);

/* These are conditions for AWAIT. The first moves all that has been added. */
bool bulk_run(Collective *collective, Bulk *bulk);
/* One send and one receive at once. Either rank may be NOBODY. */
bool bulk_swap(Collective *collective, Bulk *bulk, int destination, Span sent, int source,
               Span received);

#endif
