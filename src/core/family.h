/* A communicator that we were given, and all that are made from it, share one private duplicate:
 * the channel. Everything that one rank tells another goes through it in order, so an answer such
 * as "I have ended" proves that nothing sent earlier is still on its way. */
#ifndef MPILUA_CORE_FAMILY_H
#define MPILUA_CORE_FAMILY_H

#include <mpi.h>

#include "base/list.h"
#include "base/map.h"

enum { RIDE_CAPACITY = 16 << 10 };

typedef struct Family {
  Link link;
  MPI_Comm channel;
  int rank;
  int size;
  bool spans_hosts;
  int *world_ranks; /* NULL if they are the family's own */

  size_t segment;    /* the most bytes that one call of MPI's moves */
  size_t ride_limit; /* the most bytes of a value that an envelope carries */
  bool prefers_mpi;  /* for bulk data, MPI's collectives wherever they are right */

  Map comms;                 /* context to Comm */
  uint64_t next_context;     /* above every context that this rank has known */
  uint64_t highest_sequence; /* of a collective on any of the communicators */

  MPI_Request receiving;
  unsigned char *inbox;
  Link outbox;
  size_t outbox_count;
  uint64_t envelopes_sent;
  uint64_t envelopes_received;

  Map offers;  /* offer number to Shipment */
  Map fetches; /* ticket to Arrival */
  uint64_t next_offer;
  int last_ticket;
  int highest_tag;

  struct Closing *closing; /* set once this rank has no more use for the family */
} Family;

extern Link families;

/* Collective. */
Family *family_new(MPI_Comm handle);
/* Only when no rank will use the channel again. */
void family_free(Family *family);

int family_highest_tag(void);
/* For each rank of `handle`, its rank in `other`; NULL if those are the same. */
int *family_translate(MPI_Comm handle, MPI_Comm other);
/* Readies a new handle, before any rank may send on it. */
void family_prepare(MPI_Comm handle);
/* Collective. Returns MPI's error code. The duplicate is prepared. */
int family_duplicate(MPI_Comm handle, MPI_Comm *duplicate);

#endif
