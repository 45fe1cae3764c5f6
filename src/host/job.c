#include "host/job.h"

#include "core/runtime.h"
#include "core/wait.h"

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
  return provided >= thread_level;
}

void job_finish(void) {
  MPI_Comm_free(&job.comm);
  MPI_Finalize();
}

void job_post(Span data, int dest, Tag tag) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(data.data, (int)data.size, MPI_BYTE, dest, (int)tag, job.comm, &request);
  MPI_Request_free(&request);
}

int job_poll(Buffer *buffer, Tag tag) {
  int found = 0;
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status;
  MPI_Improbe(MPI_ANY_SOURCE, (int)tag, job.comm, &found, &message, &status);
  if (!found) return -1;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  unsigned char *place = NULL;
  if (size > 0) {
    if (!buffer_reserve(buffer, (size_t)size)) runtime_fail("not enough memory");
    place = buffer->data + buffer->size;
    buffer->size += (size_t)size;
  }
  /* Blocking, since the watchdog's thread may not use the wait loop; the sender is polling. */
  MPI_Mrecv(place, size, MPI_BYTE, &message, MPI_STATUS_IGNORE);
  return status.MPI_SOURCE;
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
