/* The Lua value of a nonblocking operation, of whatever kind. While it is pending the registry
 * holds it, and it holds its buffers, so dropping it is harmless. */
#ifndef MPILUA_BINDING_REQUEST_H
#define MPILUA_BINDING_REQUEST_H

#include <lauxlib.h>

#include "binding/entry.h"

/* Until it is settled, a request's user values are free to keep buffers alive. */
enum { REQUEST_VALUES = 3 };

typedef enum { REQUEST_PENDING, REQUEST_FINISHED, REQUEST_FAILED, REQUEST_CANCELLED } RequestState;

typedef struct Request {
  const void *tag;
  const struct RequestKind *kind;
  const char *name; /* of the call that made it */
  Comm *comm;       /* while it is pending */
  int rank;
  RequestState state;
  bool is_reported; /* by some wait or test */
  int result_count;
} Request;

/* Only `push_results` may raise. */
typedef struct RequestKind {
  bool (*is_done)(Request *request);
  /* For the slow path of a wait. */
  bool (*is_hopeless)(Request *request, Absence *absence);
  /* Once it is done, in a protected step with the request at SLOT_SELF: pushes up to REQUEST_VALUES
   * results and returns how many, or raises a cause. */
  int (*push_results)(lua_State *L, Request *request);
  bool (*cancel)(Request *request);
  /* Frees what it holds, once. It is still pending only if the Lua state is closing. */
  void (*release)(Request *request);
  /* Optional, once it is done: frees what its results do not need, of which Lua knows nothing. */
  void (*shed)(Request *request);
  bool needs_polling; /* it can finish without a change in progress_events */
} RequestKind;

/* When the module is loaded, so that requests outlast the finalizers of all that is made later. */
void request_open(lua_State *L);

/* Pushes a zeroed structure of `size` bytes that starts with a Request. It counts as cancelled
 * until request_start, which never raises. */
Request *request_new(lua_State *L, size_t size, const RequestKind *kind, const char *name);
void request_start(Request *request, Comm *comm);
/* For a request that could not be started, or that nobody will ask: frees what it holds. */
void request_abandon(lua_State *L, int index);

Request *request_test(lua_State *L, int index);
bool request_is_done(Request *request);
/* These two go between entry_begin and entry_end. False if the wait was given up. */
bool request_wait(Request *request, Absence *absence);
/* Works out the results of one that is done, and lets go of its buffers. */
void request_settle(lua_State *L, int index);
/* Pushes the results of a settled request and returns how many, or raises its error. */
int request_report(lua_State *L, int index);

extern const luaL_Reg request_set_functions[];

#endif
