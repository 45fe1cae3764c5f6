/* The control communicator is a duplicate of the world that comm:try knows nothing of. No receive
 * is ever left posted on it, since a script may exit at any moment: messages are probed for. */
#include "launch/job.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "core/comm/runtime.h"
#include "core/support/environment.h"
#include "core/support/fatal.h"
#include "core/support/slurm.h"
#include "core/transport/wait.h"

static const double SECONDS_FOR_EXIT_ORDERS = 0.1;
static const struct timespec TIME_FOR_OTHERS_TO_LEAVE_MPI = {.tv_nsec = 250000000};

Job job;
static pid_t rank_process;
static bool abort_loses_status;

bool job_start(int thread_level) {
  int provided = MPI_THREAD_SINGLE;
  rank_process = getpid();
  environment_prepare();
  abort_loses_status = slurm_serves_pmi();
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

bool job_is_rank(void) {
  return getpid() == rank_process;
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

void job_notify_others(Tag tag) {
  for (int rank = 0; rank < job.size; rank++)
    if (rank != job.rank) job_post((Span){0}, rank, tag);
}

/* A probe may only fetch the message that the next one finds, so there are two. */
bool job_probe(int source, Tag tag, MPI_Status *status) {
  int found = 0;
  for (int probe = 0; probe < 2 && !found; probe++)
    MPI_Iprobe(source, (int)tag, job.comm, &found, status);
  return found;
}

/* An empty message that a probe has found is here in full, so MPI_Recv does not wait. */
int job_take_notice(Tag tag) {
  MPI_Status status;
  if (!job_probe(MPI_ANY_SOURCE, tag, &status)) return -1;
  MPI_Recv(NULL, 0, MPI_BYTE, status.MPI_SOURCE, (int)tag, job.comm, MPI_STATUS_IGNORE);
  return status.MPI_SOURCE;
}

/* The pause keeps a rank that still polls from failing over a lost connection. With
 * --kill-on-bad-exit, srun sends SIGTERM to those that have yet to exit. */
static _Noreturn void exit_with_others(int status) {
  signal(SIGTERM, SIG_IGN);
  for (struct timespec left = TIME_FOR_OTHERS_TO_LEAVE_MPI; nanosleep(&left, &left) != 0;) continue;
  _exit(status);
}

void job_exit_all(int status) {
  static unsigned char order;
  if (!abort_loses_status) return;
  order = (unsigned char)status;
  for (int rank = 0; rank < job.size; rank++)
    if (rank != job.rank) job_post((Span){&order, 1}, rank, TAG_EXIT);
  for (double end = clock_seconds() + SECONDS_FOR_EXIT_ORDERS; clock_seconds() < end;)
    job_probe(MPI_ANY_SOURCE, TAG_EXIT, MPI_STATUS_IGNORE);
  exit_with_others(status);
}

void job_exit_if_told(void) {
  MPI_Status status;
  if (!job_probe(MPI_ANY_SOURCE, TAG_EXIT, &status)) return;
  unsigned char order = STATUS_ERROR;
  MPI_Recv(&order, 1, MPI_BYTE, status.MPI_SOURCE, TAG_EXIT, job.comm, MPI_STATUS_IGNORE);
  exit_with_others(order);
}

static bool has_arrived(void *context) {
  MPI_Status *status = context;
  MPI_Status found;
  if (!job_probe(status->MPI_SOURCE, (Tag)status->MPI_TAG, &found)) return false;
  *status = found;
  return true;
}

MPI_Request job_start_receive(Buffer *buffer, const MPI_Status *probed) {
  int size = 0;
  MPI_Get_count(probed, MPI_BYTE, &size);
  fatal_check_memory(buffer_reserve(buffer, (size_t)size + 1));
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(buffer->data + buffer->size, size, MPI_BYTE, probed->MPI_SOURCE, probed->MPI_TAG,
            job.comm, &request);
  buffer->size += (size_t)size;
  return request;
}

int job_receive(Buffer *buffer, int source, Tag tag) {
  MPI_Status status = {.MPI_SOURCE = source, .MPI_TAG = (int)tag};
  wait_until(&(Wait){.done = has_arrived, .context = &status});
  MPI_Request request = job_start_receive(buffer, &status);
  wait_for_request(&request, MPI_STATUS_IGNORE);
  return status.MPI_SOURCE;
}

void job_hand_in(Span data) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Issend(data.data, (int)data.size, MPI_BYTE, 0, TAG_HAND_IN, job.comm, &request);
  wait_for_request(&request, MPI_STATUS_IGNORE);
}

void job_collect(Buffer *buffer, int source) {
  buffer->size = 0;
  job_receive(buffer, source, TAG_HAND_IN);
}

static bool has_taken_notice(void *tag) {
  return job_take_notice(*(Tag *)tag) >= 0;
}

void job_broadcast_notice(Tag tag) {
  if (job.rank == 0)
    job_notify_others(tag);
  else
    wait_until(&(Wait){.done = has_taken_notice, .context = &tag, .is_idle = true});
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
