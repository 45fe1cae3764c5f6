/* Stand-ins for what SimGrid 3.32 lacks. They may block, since calls.lua has only one collective
 * under way at a time. Of them all, only MPI_Ibcast runs in a call that is timed. */
#include <mpi.h>

int MPI_Comm_idup(MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request) {
  *request = MPI_REQUEST_NULL;
  return MPI_Comm_dup(comm, newcomm);
}

/* SimGrid has one, in which every rank sends to every other. */
int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request) {
  *request = MPI_REQUEST_NULL;
  return MPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

/* SimGrid has one, in which the root sends to every rank. */
int MPI_Ibcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
               MPI_Request *request) {
  *request = MPI_REQUEST_NULL;
  return MPI_Bcast(buffer, count, datatype, root, comm);
}

/* It looks for messages that MPICH leaves on a new communicator. */
int MPI_Improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                MPI_Status *status) {
  (void)source, (void)tag, (void)comm, (void)message, (void)status;
  *flag = 0;
  return MPI_SUCCESS;
}

int MPI_Comm_test_inter(MPI_Comm comm, int *flag) {
  (void)comm;
  *flag = 0;
  return MPI_SUCCESS;
}
