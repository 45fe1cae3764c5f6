#include "core/family.h"

#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "core/envelope.h"
#include "core/support/fatal.h"
#include "core/transport/wait.h"

/* MPICH 4.0 fails in nonblocking collectives from 2^31 bytes, even with large counts. */
enum { LARGEST_SEGMENT = 1 << 30, SMALLEST_SEGMENT = 16, LEAST_TAG_UB = 32767 };

Link families = {&families, &families};

static int wanted_segment(void) {
  const char *text = getenv("MPILUA_SEGMENT_BYTES");
  if (!text || !*text) return LARGEST_SEGMENT;
  char *end = NULL;
  long long bytes = strtoll(text, &end, 10);
  if (*end || bytes < SMALLEST_SEGMENT || bytes > LARGEST_SEGMENT)
    fatal_error("MPILUA_SEGMENT_BYTES is '%s', not a number from %d to %d", text, SMALLEST_SEGMENT,
                LARGEST_SEGMENT);
  return (int)bytes;
}

static bool wants_own_schedules(void) {
  const char *text = getenv("MPILUA_BULK");
  if (!text || !*text || strcmp(text, "own") == 0) return true;
  if (strcmp(text, "mpi") != 0) fatal_error("MPILUA_BULK is '%s', not 'own' or 'mpi'", text);
  return false;
}

static int host_number(void) {
  char name[MPI_MAX_PROCESSOR_NAME];
  int length = 0;
  MPI_Get_processor_name(name, &length);
  return (int)(checksum_update(0, name, (size_t)length) >> 1);
}

/* The environment can differ from host to host, and ranks must cut transfers alike. */
static void agree_on_settings(Family *family) {
  int host = host_number();
  int settings[] = {wanted_segment(), wants_own_schedules(), host, -host};
  MPI_Request request = MPI_REQUEST_NULL;
  fatal_check_mpi(
      MPI_Iallreduce(MPI_IN_PLACE, settings, 4, MPI_INT, MPI_MIN, family->channel, &request));
  fatal_check_mpi(wait_for_request(&request, MPI_STATUS_IGNORE));
  family->segment = (size_t)settings[0];
  family->ride_limit = family->segment < RIDE_CAPACITY ? family->segment : RIDE_CAPACITY;
  family->prefers_mpi = !settings[1];
  family->spans_hosts = settings[2] != -settings[3];
}

int family_highest_tag(void) {
  int *bound = NULL;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&bound, &found);
  return found ? *bound : LEAST_TAG_UB;
}

int *family_translate(MPI_Comm handle, MPI_Comm other) {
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

/* MPICH hands a new communicator the messages left unreceived on a freed one. */
static void discard_leftovers(MPI_Comm handle) {
  for (;;) {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, handle, &found, &message, &status);
    if (!found) return;
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    if (bytes == MPI_UNDEFINED) bytes = 0;
    void *scratch = allocate_or_abort((size_t)bytes);
    MPI_Mrecv(scratch, bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    free(scratch);
  }
}

void family_prepare(MPI_Comm handle) {
  MPI_Comm_set_errhandler(handle, MPI_ERRORS_RETURN);
  discard_leftovers(handle);
}

int family_duplicate(MPI_Comm handle, MPI_Comm *duplicate) {
  MPI_Request request = MPI_REQUEST_NULL;
  int code = MPI_Comm_idup(handle, duplicate, &request);
  if (code == MPI_SUCCESS) code = wait_for_request(&request, MPI_STATUS_IGNORE);
  if (code != MPI_SUCCESS) {
    *duplicate = MPI_COMM_NULL;
    return code;
  }
  family_prepare(*duplicate);
  return MPI_SUCCESS;
}

Family *family_new(MPI_Comm handle) {
  Family *family = allocate_or_abort(sizeof *family);
  fatal_check_mpi(family_duplicate(handle, &family->channel));
  MPI_Comm_rank(handle, &family->rank);
  MPI_Comm_size(handle, &family->size);
  family->world_ranks = family_translate(handle, MPI_COMM_WORLD);
  family->highest_tag = family_highest_tag();
  family->receiving = MPI_REQUEST_NULL;
  family->inbox = allocate_or_abort(ENVELOPE_CAPACITY);
  list_clear(&family->outbox);
  agree_on_settings(family);
  list_append(&families, &family->link);
  return family;
}

void family_free(Family *family) {
  list_remove(&family->link);
  if (family->receiving != MPI_REQUEST_NULL) {
    MPI_Cancel(&family->receiving);
    MPI_Wait(&family->receiving, MPI_STATUS_IGNORE);
  }
  MPI_Comm_free(&family->channel);
  map_free(&family->comms);
  map_free(&family->offers);
  map_free(&family->fetches);
  free(family->inbox);
  free(family->world_ranks);
  free(family);
}
