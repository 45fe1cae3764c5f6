#include "core/transport/channel.h"

#include <stdlib.h>

#include "core/support/fatal.h"

enum {
  LEAST_TAG_UB = 32767,
  ALL_WINDOWS = 16 << 20,
  SMALLEST_WINDOW = 64 << 10,
  LARGEST_WINDOW = 4 << 20
};

Link channels = {&channels, &channels};

int channel_highest_tag(void) {
  int *bound = NULL;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&bound, &found);
  return found ? *bound : LEAST_TAG_UB;
}

int *channel_translate(MPI_Comm handle, MPI_Comm other) {
  int relation = MPI_UNEQUAL;
  MPI_Comm_compare(handle, other, &relation);
  if (relation == MPI_IDENT || relation == MPI_CONGRUENT) return NULL;
  int size = 0;
  MPI_Comm_size(handle, &size);
  int *ranks = allocate_or_abort((size_t)size * sizeof(int));
  int *translated = allocate_or_abort((size_t)size * sizeof(int));
  for (int rank = 0; rank < size; rank++) ranks[rank] = rank;
  MPI_Group groups[2];
  MPI_Comm_group(handle, &groups[0]);
  MPI_Comm_group(other, &groups[1]);
  fatal_check_mpi(MPI_Group_translate_ranks(groups[0], size, ranks, groups[1], translated));
  MPI_Group_free(&groups[0]);
  MPI_Group_free(&groups[1]);
  free(ranks);
  return translated;
}

static size_t window_for(int size) {
  int window = ALL_WINDOWS / size;
  if (window < SMALLEST_WINDOW) return SMALLEST_WINDOW;
  return window > LARGEST_WINDOW ? LARGEST_WINDOW : (size_t)window;
}

Channel *channel_new(MPI_Comm handle) {
  Channel *channel = allocate_or_abort(sizeof *channel);
  channel->handle = handle;
  MPI_Comm_rank(handle, &channel->rank);
  MPI_Comm_size(handle, &channel->size);
  channel->world_ranks = channel_translate(handle, MPI_COMM_WORLD);
  channel->peers = allocate_or_abort((size_t)channel->size * sizeof(Peer *));
  channel->highest_tag = channel_highest_tag();
  channel->window = window_for(channel->size);
  channel->receiving = MPI_REQUEST_NULL;
  return channel;
}

Peer *channel_add_peer(Channel *channel, int rank) {
  Peer *peer = channel->peers[rank] = allocate_or_abort(sizeof *peer);
  peer->rank = rank;
  peer->channel = channel;
  Link *lists[] = {&peer->busy_link, &peer->held, &peer->in_flight, &peer->full_link,
                   &peer->deferred_fetches};
  for (size_t i = 0; i < sizeof lists / sizeof(Link *); i++) list_clear(lists[i]);
  return peer;
}

void channel_free(Channel *channel) {
  list_remove(&channel->link);
  if (channel->receiving != MPI_REQUEST_NULL) {
    MPI_Cancel(&channel->receiving);
    MPI_Wait(&channel->receiving, MPI_STATUS_IGNORE);
  }
  MPI_Comm_free(&channel->handle);
  for (int rank = 0; rank < channel->size; rank++) {
    if (!channel->peers[rank]) continue;
    list_remove(&channel->peers[rank]->busy_link);
    list_remove(&channel->peers[rank]->full_link);
    free(channel->peers[rank]);
  }
  map_free(&channel->comms);
  map_free(&channel->offers);
  map_free(&channel->offered);
  buffer_free(&channel->hurried);
  free((void *)channel->peers);
  free(channel->inbox);
  free(channel->world_ranks);
  free(channel);
}
