/* The Lua value of a nonblocking operation, of whatever kind.
 *
 * While it is pending the registry holds it, and it holds its buffers, so dropping it is harmless.
 * Those that finish with nobody waiting are let go in sweeps. Once a wait or a test finds one done,
 * it is settled: its results become Lua values, and all else is freed. */
#ifndef MPILUA_BINDING_CALL_REQUEST_H
#define MPILUA_BINDING_CALL_REQUEST_H

#include <lauxlib.h>

#include "binding/call/call.h"

/* Until it is settled, a request's user values are free to keep other values alive. */
enum { REQUEST_RESULTS = 3 };

typedef enum {
  REQUEST_NEW,
  REQUEST_PENDING,
  REQUEST_FINISHED,
  REQUEST_FAILED,
  REQUEST_CANCELLED
} RequestState;

typedef struct Request {
  const void *tag;
  const struct RequestKind *kind;
  const char *name; /* of the call that made it */
  RequestState state;
  Operation *operation; /* these two while it is pending */
  Comm *comm;
  int rank;
  bool is_reported; /* by some wait or test */
  int result_count;
  bool has_whole_error; /* which needs no call, rank and line before it */
  bool blames_another;

  struct Requests *all; /* of its Lua state */
  Link link;
  int reference; /* in the registry */
  size_t weight;
  bool was_finalized;
} Request;

/* Only `push_results` may raise. */
typedef struct RequestKind {
  /* Once it is done, in a protected step with the request at SLOT_SELF: pushes up to
   * REQUEST_RESULTS results and returns how many, or raises a cause. */
  int (*push_results)(lua_State *L, Request *request);
  /* Frees what it holds, once. It is still pending only if the Lua state is closing. */
  void (*release)(Request *request);
  /* Optional. */
  bool (*cancel)(Request *request);
  /* Optional, once it is done: frees what its results do not need, and returns the bytes that they
   * do, of which Lua knows nothing. */
  size_t (*shed)(Request *request);
  int user_values;    /* at least REQUEST_RESULTS */
  bool needs_polling; /* it can finish with no event in the counters */
  /* Optional, once it is done: has it an error that ends the job unless a call raises it? */
  bool (*has_fatal_error)(Request *request);
} RequestKind;

/* When the module is loaded, so that requests outlast the finalizers of all that is made later. */
void request_open(lua_State *L, const luaL_Reg *methods);

/* Pushes a zeroed structure of `size` bytes that starts with a Request. */
Request *request_new(lua_State *L, size_t size, const RequestKind *kind, const char *name);
/* For the one at `index`. Never raises. */
void request_start(lua_State *L, int index, Comm *comm, Operation *operation);
/* Lets go of those that have finished. */
void request_sweep(lua_State *L);

Request *request_test(lua_State *L, int index);

static inline bool request_is_done(Request *request) {
  return request->state != REQUEST_PENDING || operation_is_done(request->operation);
}

/* For one that is pending, from any wait: pushes it on the main thread of its state, which it
 * returns with SLOT_ROOM to spare. */
lua_State *request_push_held(const Request *request);
/* Calls `visit` for each request of any state that has been started and not settled. */
void request_each(void (*visit)(Request *request, void *context), void *context);

/* Inside a call: works out the results of one that is done, and lets go of its buffers. */
void request_settle(lua_State *L, int index);
/* False unless it was a receive that had not matched. */
bool request_cancel(lua_State *L, Request *request);
/* Pushes the results of a settled request and returns how many, or raises its error. */
int request_report(lua_State *L, int index);

#endif
