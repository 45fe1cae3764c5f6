/* The ranks of this job, as the executable sees them. It starts and ends MPI itself and talks on
 * one control communicator, which works whatever state a script leaves the module in. */
#ifndef MPILUA_LAUNCH_JOB_H
#define MPILUA_LAUNCH_JOB_H

#include <mpi.h>
#include <stdbool.h>

#include "base/buffer.h"

enum { STATUS_ERROR = 1, STATUS_USAGE = 2, STATUS_INTERRUPTED = 130, STATUS_TERMINATED = 143 };

typedef enum {
  TAG_STATEMENT_READY,
  TAG_STATEMENT_STOP,
  TAG_FAILURE_CLAIMED,
  TAG_FAILURE_STOP,
  TAG_FAILURE_STOPPED,
  TAG_TIMEOUT_ALARM,
  TAG_TIMEOUT_QUESTION,
  TAG_TIMEOUT_ANSWER,
  TAG_EXIT,
  TAG_HAND_IN,
  TAG_FAILURE /* and the numbers after it, one for each level of teams */
} Tag;

typedef struct {
  MPI_Comm comm; /* for control */
  int rank;
  int size;
} Job;

extern Job job;

/* False if MPI cannot give that level of thread support; it is running all the same. */
bool job_start(int thread_level);
void job_finish(void);
/* From job_start on, but not in a child that a rank has forked. */
bool job_is_rank(void);

/* These five never wait, so any thread may call them. A notice is an empty message. */

/* Sends without ever learning whether it arrives: `data` must stay until the process ends. */
void job_post(Span data, int dest, Tag tag);
void job_notify_others(Tag tag);
/* The source of a notice that has arrived, or -1. */
int job_take_notice(Tag tag);
bool job_probe(int source, Tag tag, MPI_Status *status);
/* The message is appended to `buffer`. */
MPI_Request job_start_receive(Buffer *buffer, const MPI_Status *probed);

/* Under `srun --mpi=pmi2`, MPI_Abort has the ranks killed, and the status is 137 whatever was
 * asked. There the first of these has every rank exit with `status`; elsewhere it returns. Call it
 * in place of an abort, once all other ranks are known to keep calling the second. Any thread may.
 */
void job_exit_all(int status);
void job_exit_if_told(void);

/* Waits for a message, appends it to `buffer`, and returns its source. */
int job_receive(Buffer *buffer, int source, Tag tag);

/* Sends to rank 0, and waits until that has called job_collect, which replaces the content of
 * `buffer`. So rank 0 holds one piece at a time, however many ranks there are. */
void job_hand_in(Span data);
void job_collect(Buffer *buffer, int source);

/* Collective. */
void job_broadcast_notice(Tag tag);
double job_maximum(double value);
void job_barrier(void);
void job_broadcast(void *data, int size);

#endif
