/* A raw operation that is under way, and the request that stands for one. */
#ifndef MPILUA_BINDING_RAW_PENDING_H
#define MPILUA_BINDING_RAW_PENDING_H

#include "binding/raw.h"
#include "binding/request.h"

typedef struct {
  Comm *comm;
  RawKind kind;
  int partner;
  MPI_Datatype type;
  MPI_Request request;
  MPI_Status status;
  int code;
  bool is_done;
  double doomed_since;
} RawPending;

typedef struct {
  Request request;
  RawPending pending;
} RawRequest;

extern const RequestKind raw_request_kind;

/* Once `pending->request` has been started, or has failed to with `code`. */
void raw_pending_start(RawPending *pending, const RawCall *call, RawKind kind, int code);
/* False if a receive was given up and cancelled. */
bool raw_pending_wait(RawPending *pending, Absence *absence);
/* Pushes `count, source, tag` for a receive, and returns how many. */
int raw_pending_push(lua_State *L, const RawPending *pending);

/* From MPI's numbers to the public ones. */
void raw_push_origin(lua_State *L, const MPI_Status *status);

#endif
