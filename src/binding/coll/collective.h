/* A collective of the core's, with the Lua values that it works on.
 *
 * Those are its slots (call.h). A blocking call has them on its stack all along. A nonblocking one
 * keeps them in its request, and has them put on a stack whenever it advances. Nothing else
 * differs: each method is written once, as a CollectiveMethod. */
#ifndef MPILUA_BINDING_COLL_COLLECTIVE_H
#define MPILUA_BINDING_COLL_COLLECTIVE_H

#include "binding/call/values.h"
#include "core/coll/direct.h"

typedef struct LuaCollective LuaCollective;

typedef struct {
  const char *name;
  const char *nonblocking_name; /* NULL if it has no such form */
  size_t size;                  /* of its state, which starts with a LuaCollective */
  /* Both are optional. They read the arguments, and take all that is needed of the value. The first
   * never raises, and returns true if it leaves nothing for the second, which is a step. */
  bool (*read_plainly)(LuaCollective *collective);
  ProtectedStep read;
  /* Optional; as in resume.h. It opens the collective, and leaves the result in SLOT_RESULT. */
  bool (*run)(LuaCollective *collective);
} CollectiveMethod;

/* Start with a zeroed one. */
struct LuaCollective {
  Collective core;
  const CollectiveMethod *method;
  lua_State *L;
  int base; /* the slots lie above this index */
  bool is_nonblocking;
  int root;              /* NOBODY in a call that has none */
  bool has_fourth_table; /* an argument for which there is no slot */
  int result_count;      /* a second is in SLOT_EXTRA */
  /* Optional: appends what else must agree, for the message if the ranks disagree. */
  void (*add_details)(LuaCollective *collective, Buffer *details);

  /* These are freed when `run` is done. */
  Payload payload;
  Payload landing;
  Buffer entries; /* of Entry */
  void *memory;

  Sink sink;
  Payload *received; /* and `sender`: for the step that takes a payload */
  int sender;
  int list_length; /* for which the rank list has room */
};

static inline LuaCollective *collective_of(Collective *core) {
  return CONTAINER_OF(core, LuaCollective, core);
}

/* Makes slots of the values above `base`, and reads them. `describe` is to call
 * collective_describe. */
void collective_init(LuaCollective *collective, const CollectiveMethod *method, lua_State *L,
                     int base, Comm *comm, Description (*describe)(Collective *core));
/* Adds the root and the details. They are good until it is asked again. */
Description collective_describe(LuaCollective *collective, Description call);
/* The core's algorithm, for when the slots are in place. */
bool collective_advance(Collective *core);
void collective_free_buffers(LuaCollective *collective);

/* The step gets the collective as its context. False if it raised, or an earlier one did. */
bool collective_step(LuaCollective *collective, ProtectedStep step);

/* Lists of options, for the next function and for arguments_options. */
extern const char *const collective_root_and_out[];
extern const char *const collective_no_options[];

/* These are for steps. The first reads a root or a table of options, as arguments_options does;
 * "root" is the first of the names. */
void collective_read_root(lua_State *L, LuaCollective *collective, int index,
                          const char *const *names);
void collective_set_root(LuaCollective *collective, int root);
/* Moves the value at `index` to SLOT_OUT, and readies the sink to take a payload into it. */
void collective_expect_value(lua_State *L, LuaCollective *collective, int index);
/* Puts a new rank list in SLOT_RESULT, and readies the sink to fill it. */
void collective_expect_list(lua_State *L, LuaCollective *collective, int length);
/* Makes the value in that slot the collective's payload. */
void collective_encode(lua_State *L, LuaCollective *collective, int slot);
/* Adds an entry with an empty payload, which stays in place only until the next is added. */
Payload *collective_add_entry(lua_State *L, LuaCollective *collective, int rank);
/* Encodes the value on top of the stack as an entry, and pops it. */
void collective_encode_entry(lua_State *L, LuaCollective *collective, int rank);
/* Pops a value, and keeps it alive with the others in SLOT_ANCHOR. */
void collective_anchor(lua_State *L);

/* As collective_encode and collective_expect_list, with no step. False as in codec/plain.h. */
bool collective_encode_plainly(LuaCollective *collective, int slot);
bool collective_expect_list_plainly(LuaCollective *collective, int length);
/* Makes the payload the result, in a step if need be. */
void collective_take_result(LuaCollective *collective, Payload *payload);

static inline bool collective_is_root(const LuaCollective *collective) {
  return collective->core.comm->rank == collective->root;
}

static inline Entry *collective_entries(const LuaCollective *collective) {
  return (Entry *)(void *)collective->entries.data;
}

static inline size_t collective_entry_count(const LuaCollective *collective) {
  return collective->entries.size / sizeof(Entry);
}

/* For add_details: appends one more, after a comma if need be. */
void collective_add_detail(Buffer *details, const char *text);

#endif
