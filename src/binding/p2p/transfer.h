/* One send or one receive of a Lua value, blocking or not. */
#ifndef MPILUA_BINDING_P2P_TRANSFER_H
#define MPILUA_BINDING_P2P_TRANSFER_H

#include "binding/call/arguments.h"
#include "binding/call/request.h"
#include "core/comm/transfer.h"

/* Start with value_transfer_initial. */
typedef struct {
  Transfer core;
  bool is_receive;
  int partner; /* a rank, ANY or PUBLIC_PROC_NULL */
  int tag;
} ValueTransfer;

/* Copying it is quicker than the string instruction with which compilers would clear one. */
extern const ValueTransfer value_transfer_initial;

typedef struct {
  Request request;
  ValueTransfer transfer;
} TransferRequest;

/* The user value in which a request keeps its anchor or its `out`. */
enum { TRANSFER_BUFFER = 1 };
extern const RequestKind transfer_request_kind;

/* For protected steps, with the partner and the tag at those indices. The first sets SLOT_ANCHOR to
 * what keeps SLOT_FIRST's pieces alive. The second reads SLOT_OUT. */
void value_transfer_prepare_send(lua_State *L, ValueTransfer *transfer, const Comm *comm,
                                 int partner, int tag);
void value_transfer_prepare_receive(lua_State *L, ValueTransfer *transfer, const Comm *comm,
                                    int partner, int tag);

/* `mode` is that of a send. */
static inline void value_transfer_start(ValueTransfer *transfer, Comm *comm, unsigned mode) {
  if (transfer->partner == PUBLIC_PROC_NULL) return;
  if (transfer->is_receive)
    transfer_receive(&transfer->core, comm, transfer->partner, transfer->tag);
  else
    transfer_send(&transfer->core, comm, transfer->partner, transfer->tag, mode);
}

/* For a receive that is done: pushes the value, which can raise. */
void value_transfer_push(lua_State *L, ValueTransfer *transfer, int out_index);
/* Pushes the source and the tag. NULL stands for a message from mpi.PROC_NULL. */
void value_transfer_push_origin(lua_State *L, const Message *message);

#endif
