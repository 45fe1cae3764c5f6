#include "core/transport/settings.h"

#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "core/support/fatal.h"
#include "core/support/quirks.h"
#include "core/transport/wait.h"

enum { SMALLEST_SEGMENT = 16 };

static int wanted_segment(void) {
  const char *text = getenv("MPILUA_SEGMENT_BYTES");
  if (!text || !*text) return QUIRK_LARGEST_SEGMENT;
  char *end = NULL;
  long long bytes = strtoll(text, &end, 10);
  if (*end || bytes < SMALLEST_SEGMENT || bytes > QUIRK_LARGEST_SEGMENT)
    fatal_error("MPILUA_SEGMENT_BYTES is '%s', not a number from %d to %d", text, SMALLEST_SEGMENT,
                QUIRK_LARGEST_SEGMENT);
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

void settings_agree(Channel *channel) {
  int host = host_number();
  int settings[] = {wanted_segment(), wants_own_schedules(), host, -host};
  MPI_Request request = MPI_REQUEST_NULL;
  fatal_check_mpi(
      MPI_Iallreduce(MPI_IN_PLACE, settings, 4, MPI_INT, MPI_MIN, channel->handle, &request));
  fatal_check_mpi(wait_for_request(&request, MPI_STATUS_IGNORE));
  channel->segment = (size_t)settings[0];
  channel->eager_limit = channel->segment < EAGER_CAPACITY ? channel->segment : EAGER_CAPACITY;
  channel->prefers_mpi = !settings[1];
  channel->spans_hosts = settings[2] != -settings[3];
}
