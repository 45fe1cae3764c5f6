#include "host/job.h"

#include "core/comm/runtime.h"
#include "core/support/fatal.h"
#include "core/transport/wait.h"

Job job;

bool job_start(int thread_level) {
  int provided = MPI_THREAD_SINGLE;
  MPI_Init_thread(NULL, NULL, thread_level, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &job.size);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_idup(MPI_COMM_WORLD, &job.comm, &request);
  runtime_start(thread_level);
  wait_for_request(&request, MPI_STATUS_IGNORE);
  runtime_take_world();
  return provided >= thread_level;
}

/* The barrier is for closing_let_others_catch_up: reports may have kept some ranks for long. */
void job_finish(void) {
  job_barrier();
  MPI_Comm_free(&job.comm);
  MPI_Finalize();
}

void job_post(Span data, int dest, Tag tag) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(data.data, (int)data.size, MPI_BYTE, dest, (int)tag, job.comm, &request);
  MPI_Request_free(&request);
}

typedef struct {
  int source;
  Tag tag;
  MPI_Message message;
  MPI_Status status;
} Probe;

static bool has_arrived(void *context) {
  Probe *probe = context;
  int found = 0;
  MPI_Improbe(probe->source, (int)probe->tag, job.comm, &found, &probe->message, &probe->status);
  return found;
}

static MPI_Request start_appending(Buffer *buffer, Probe *probe) {
  int size = 0;
  MPI_Get_count(&probe->status, MPI_BYTE, &size);
  unsigned char *place = NULL;
  if (size > 0) {
    if (!buffer) fatal_error("a notice between ranks is not empty");
    fatal_check_memory(buffer_reserve(buffer, (size_t)size));
    place = buffer->data + buffer->size;
    buffer->size += (size_t)size;
  }
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Imrecv(place, size, MPI_BYTE, &probe->message, &request);
  return request;
}

int job_poll(Buffer *buffer, Tag tag) {
  Probe probe = {.source = MPI_ANY_SOURCE, .tag = tag};
  if (!has_arrived(&probe)) return -1;
  MPI_Request request = start_appending(buffer, &probe);
  /* The watchdog's thread may not use the wait loop, and the sender is polling. */
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return probe.status.MPI_SOURCE;
}

void job_hand_in(Span data) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Issend(data.data, (int)data.size, MPI_BYTE, 0, TAG_HAND_IN, job.comm, &request);
  wait_for_request(&request, MPI_STATUS_IGNORE);
}

void job_collect(Buffer *buffer, int source) {
  Probe probe = {.source = source, .tag = TAG_HAND_IN};
  wait_until(&(Wait){.done = has_arrived, .context = &probe});
  buffer->size = 0;
  MPI_Request request = start_appending(buffer, &probe);
  wait_for_request(&request, MPI_STATUS_IGNORE);
}

double job_maximum(double value) {
  double maximum = value;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(&value, &maximum, 1, MPI_DOUBLE, MPI_MAX, job.comm, &request);
  wait_for_request(&request, MPI_STATUS_IGNORE);
  return maximum;
}

void job_barrier(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(job.comm, &request);
  wait_for_request(&request, MPI_STATUS_IGNORE);
}

void job_broadcast(void *data, int size) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibcast(data, size, MPI_BYTE, 0, job.comm, &request);
  wait_for_request(&request, MPI_STATUS_IGNORE);
}
