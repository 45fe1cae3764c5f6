/* Moving raw bytes inside a collective whose ranks have agreed on the sizes, and have the room. */
#ifndef MPILUA_CORE_BULK_H
#define MPILUA_CORE_BULK_H

#include "core/comm.h"

typedef struct {
  Stream sends;
  Stream receives;
} Traffic;

/* If all ranks add their runs in one common order, such as by distance, it cannot deadlock. */
void bulk_begin(Traffic *traffic, const Comm *comm);
void bulk_run(Traffic *traffic);

/* One send and one receive at once. Either rank may be NOBODY. */
void bulk_swap(const Comm *comm, int destination, Span sent, int source, Span received);
void bulk_broadcast(const Comm *comm, Span bytes, int root);

/* Waits for a nonblocking collective that returned `code`. */
void bulk_await(int code, MPI_Request *request);

#endif
