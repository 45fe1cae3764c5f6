/* One call of comm.raw: MPI's own calls, on the communicator itself. Its function reads the
 * arguments, calls raw_ready, and then MPI. */
#ifndef MPILUA_BINDING_RAW_CALL_H
#define MPILUA_BINDING_RAW_CALL_H

#include "binding/call/arguments.h"
#include "binding/call/handle.h"
#include "binding/raw/operation.h"

/* The value of comm.raw. */
typedef struct {
  const void *tag;
  Handle *handle;
} Raw;

extern const char raw_tag;

typedef struct {
  lua_State *L;
  const char *name;
  Comm *comm;
  MPI_Request *request; /* NULL if the call is to block inside MPI */
  int partner;          /* of a send or receive: a rank, ANY or PUBLIC_PROC_NULL */
  MPI_Datatype type;
  int kept[REQUEST_RESULTS]; /* the indices of the values that MPI uses; 0 for none */
  Call call;
} RawCall;

typedef struct {
  const char *name;
  const char *nonblocking_name;
  RawKind kind;
  int (*issue)(RawCall *call); /* returns MPI's code */
} RawMethod;

/* Raises unless the first argument is a raw layer that can be used now. */
RawCall raw_begin(lua_State *L, const char *name);
/* After anything that allocates, since a finalizer may have freed the communicator meanwhile. */
void raw_check_again(const RawCall *call);
/* After this, nothing may raise until raw_end, which raises for an error code of MPI's. */
void raw_ready(RawCall *call);
void raw_end(RawCall *call, int code);
/* Once the call's request, which is that of `operation`, has been started or has failed to. */
void raw_start(const RawCall *call, RawOperation *operation, RawKind kind, int code);

/* An array that MPI can count. The call keeps it alive; all of one call share a dtype. */
Array *raw_buffer(RawCall *call, int index, const char *what);
void raw_keep(RawCall *call, int index);

#endif
