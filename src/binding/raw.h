/* comm.raw: MPI's own calls, on the communicator itself. */
#ifndef MPILUA_BINDING_RAW_H
#define MPILUA_BINDING_RAW_H

#include "binding/arguments.h"

/* One call. Its function reads the arguments into it, calls raw_ready, and then MPI. */
typedef struct {
  lua_State *L;
  const char *name;
  Comm *comm;
  MPI_Request *request; /* NULL if the call is to block inside MPI */
  int partner;          /* of a send or receive: a rank, ANY or PUBLIC_PROC_NULL */
  MPI_Datatype type;
  int kept[3]; /* the indices of the values that MPI uses; 0 for none */
} RawCall;

typedef enum { RAW_COLLECTIVE, RAW_SEND, RAW_RECEIVE } RawKind;

typedef struct {
  const char *name;
  const char *nonblocking_name;
  RawKind kind;
  int (*issue)(RawCall *call); /* returns MPI's code */
} RawOperation;

/* Both end with an entry that has no name. */
extern const RawOperation raw_collectives[];
extern const RawOperation raw_transfers[];
/* The methods that have no nonblocking form of the usual kind. */
int raw_sendrecv(lua_State *L);
int raw_probe(lua_State *L);
int raw_iprobe(lua_State *L);

/* Pushes the raw layer of the communicator at `index`. */
void raw_push(lua_State *L, int index);

/* Raises unless the first argument is a raw layer that can be used now. */
RawCall raw_begin(lua_State *L, const char *name);
/* After anything that allocates, since a finalizer may have freed the communicator meanwhile. */
void raw_check_again(const RawCall *call);
/* After this, nothing may raise until raw_end, which raises for an error code of MPI's. */
void raw_ready(RawCall *call);
void raw_end(const RawCall *call, int code);
/* Raises the cause that goes with such a code. */
void raw_check(lua_State *L, int code);

/* An array that MPI can count. The call keeps it alive; all of one call share a dtype. */
Array *raw_buffer(RawCall *call, int index, const char *what);
void raw_keep(RawCall *call, int index);

#endif
