/* The ranks of this job, as the executable sees them. It starts and ends MPI itself and talks on a
 * communicator of its own, so that it can report whatever state a script leaves the module in. */
#ifndef MPILUA_HOST_JOB_H
#define MPILUA_HOST_JOB_H

#include <mpi.h>
#include <stdbool.h>

#include "base/buffer.h"

enum { STATUS_ERROR = 1, STATUS_USAGE = 2, STATUS_INTERRUPTED = 130 };

typedef enum {
  TAG_FAILURE_CLAIMED,
  TAG_TIMEOUT_ALARM,
  TAG_TIMEOUT_QUESTION,
  TAG_TIMEOUT_ANSWER,
  TAG_HAND_IN,
  TAG_FAILURE /* and the numbers after it, one for each level of teams */
} Tag;

typedef struct {
  MPI_Comm comm;
  int rank;
  int size;
} Job;

extern Job job;

/* False if MPI cannot give that level of thread support; it is running all the same. */
bool job_start(int thread_level);
void job_finish(void);

/* Sends without ever learning whether it arrives, for the last words of a job: `data` must stay as
 * it is until the process ends. */
void job_post(Span data, int dest, Tag tag);
/* Appends a message that has arrived to `buffer` (NULL if it is empty), and returns its source; or
 * returns -1 if there is none. */
int job_poll(Buffer *buffer, Tag tag);

/* Sends to rank 0, and waits until that has called job_collect, which replaces the content of
 * `buffer`. So rank 0 holds one piece at a time, however many ranks there are. */
void job_hand_in(Span data);
void job_collect(Buffer *buffer, int source);

/* Collective. */
double job_maximum(double value);
void job_barrier(void);
void job_broadcast(void *data, int size);

#endif
