/* A communicator that we were given, and all that are made from it, share one private duplicate:
 * their channel. All that one rank tells another goes through it in order, so an answer such as
 * "I have ended" proves that nothing sent earlier is still on its way. */
#ifndef MPILUA_CORE_TRANSPORT_CHANNEL_H
#define MPILUA_CORE_TRANSPORT_CHANNEL_H

#include <mpi.h>

#include "base/buffer.h"
#include "base/list.h"
#include "base/map.h"

enum { EAGER_CAPACITY = 16 << 10 };

/* What this rank keeps about another, from the first time that they deal with each other. */
typedef struct {
  struct Channel *channel;
  int rank;
  int64_t balance; /* envelopes sent less envelopes received, without those that only ask */
  bool is_queried; /* by the search for a deadlock, and it has not answered yet */

  /* outbox.c */
  Link busy_link;
  Link held;
  Link in_flight;
  uint64_t queued_count, handed_count, left_count;
  uint64_t bytes_sent, bytes_credited;
  double held_since;
  double yielded_at; /* when it last granted more than it had consumed */

  /* flow.c */
  Link full_link;
  uint64_t bytes_arrived, bytes_consumed, bytes_granted;
  uint64_t last_arrival;
  double granted_at;
  double ignored_since;

  /* message.c */
  Link deferred_fetches;
  int active_fetches;
} Peer;

typedef struct Channel {
  Link link;
  MPI_Comm handle;
  int rank;
  int size;
  int *world_ranks; /* NULL if they are the channel's own */
  Peer **peers;
  int highest_tag;
  size_t window; /* how many bytes of messages a rank may be ahead of their receiver */

  /* The same on all ranks. */
  bool spans_hosts;
  bool prefers_mpi;   /* for large arrays, MPI's reductions wherever they are right */
  size_t segment;     /* the most bytes that one call of MPI's moves */
  size_t eager_limit; /* the most bytes of a payload that an envelope carries */

  MPI_Request receiving;
  unsigned char *inbox;
  uint64_t envelopes_sent;
  uint64_t envelopes_received;
  uint64_t traffic; /* the envelopes sent that count in a balance */
  size_t unsent;    /* envelopes that have not left */
  Map offers;       /* this rank's, by tag */
  Map offered;      /* the messages that others have on offer, by peer and tag */
  Buffer hurried;   /* keys in that map: the offers whose senders wait to be rid of them */
  uint64_t next_offer;
  size_t discards;
  struct Closing *closing; /* set once this rank has no more use for the channel */

  /* For the layer above. */
  Map comms;                 /* by context */
  uint64_t next_context;     /* above every context that this rank has known */
  uint64_t highest_sequence; /* of a collective on any of the communicators */
} Channel;

extern Link channels;

/* Takes over the handle. The caller agrees on the settings before it adds it to `channels`. */
Channel *channel_new(MPI_Comm handle);
/* Only when no rank will use it again. */
void channel_free(Channel *channel);

Peer *channel_add_peer(Channel *channel, int rank);

static inline Peer *channel_peer(Channel *channel, int rank) {
  return channel->peers[rank] ? channel->peers[rank] : channel_add_peer(channel, rank);
}

static inline int channel_world_rank(const Channel *channel, int rank) {
  return channel->world_ranks ? channel->world_ranks[rank] : rank;
}

int channel_highest_tag(void);
/* For each rank of `handle`, its rank in `other`; NULL if those are the same. */
int *channel_translate(MPI_Comm handle, MPI_Comm other);

#endif
