/* A raw operation that is under way, and the request that stands for one. */
#ifndef MPILUA_BINDING_RAW_OPERATION_H
#define MPILUA_BINDING_RAW_OPERATION_H

#include "binding/call/request.h"

typedef enum { RAW_COLLECTIVE, RAW_SEND, RAW_RECEIVE } RawKind;

/* The caller fills in the first part, and has MPI start `request`. */
typedef struct {
  Comm *comm;
  RawKind kind;
  int partner; /* a rank, ANY or PUBLIC_PROC_NULL */
  MPI_Datatype type;
  MPI_Request request;

  Operation operation;
  MPI_Status status;
  int code;
  bool is_done;
  double doomed_since;
} RawOperation;

typedef struct {
  Request request;
  RawOperation operation;
} RawRequest;

extern const RequestKind raw_request_kind;

/* How many of MPI's requests it counts for in the budget. */
size_t raw_operation_weight(const Comm *comm, RawKind kind);
/* Once its request has been started, or has failed to with `code`. */
void raw_operation_start(RawOperation *raw, int code);
/* False if a receive was given up and cancelled. */
bool raw_operation_wait(RawOperation *raw, Absence *absence);
/* Pushes `count, source, tag` for a receive, and returns how many. */
int raw_operation_push(lua_State *L, const RawOperation *raw);

/* From MPI's numbers to the public ones. */
void raw_push_origin(lua_State *L, const MPI_Status *status);
/* Raises the cause that goes with an error code of MPI's. */
void raw_check(lua_State *L, int code);

#endif
