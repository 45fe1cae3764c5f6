/* The frame of every collective method:
 *
 *   collective_begin(&collective, L, "gather");
 *   if (collective_step(&collective, prepare)) distribute_gather(&collective.call, ...);
 *   return collective_end(&collective);
 *
 * A rank whose step raises goes straight to the end, where it tells the others. */
#ifndef MPILUA_BINDING_COLLECTIVE_H
#define MPILUA_BINDING_COLLECTIVE_H

#include "binding/payload.h"
#include "core/distribute.h"

typedef struct Collective {
  Call call;
  lua_State *L;
  int base; /* the slots lie above this index */
  const char *name;
  int root;              /* NOBODY in a call that has none */
  bool has_fourth_table; /* an argument for which there is no slot */
  /* Optional: appends what else must agree, for the message if the ranks disagree. */
  void (*add_details)(struct Collective *collective, Buffer *details);

  Parcel parcel;
  Parcel landing;
  Buffer entries; /* of Entry */
  Receiver receiver;
  Parcel *received; /* and `sender`: for the step that takes a parcel */
  int sender;
} Collective;

/* Raises if the first argument is no communicator that can be used. */
void collective_begin(Collective *collective, lua_State *L, const char *name);
void collective_begin_on(Collective *collective, lua_State *L, int base, Comm *comm,
                         const char *name);
/* The step gets the collective as its context. False if it raised, or an earlier one did. */
bool collective_step(Collective *collective, ProtectedStep step);
/* False if the call failed, with the message ready for entry_raise. */
bool collective_finish(Collective *collective);
/* Finishes, and raises or returns SLOT_RESULT. */
int collective_end(Collective *collective);

/* These are for steps. The first reads a root or a table of options, as arguments_options does;
 * "root" is the first of the names. */
void collective_read_root(lua_State *L, Collective *collective, int index,
                          const char *const *names);
void collective_set_root(Collective *collective, int root);
/* Moves the value at `index` to SLOT_OUT, and readies the receiver to take a parcel into it. */
void collective_expect_value(lua_State *L, Collective *collective, int index);
/* Puts a new rank list in SLOT_RESULT, and readies the receiver to fill it. */
void collective_expect_list(lua_State *L, Collective *collective, int length);
/* Adds an entry with an empty parcel, which stays in place only until the next is added. */
Parcel *collective_add_entry(lua_State *L, Collective *collective, int rank);
/* A step that makes `received` the result. */
void collective_decode_received(lua_State *L, void *context);
/* Pops a value, and keeps it alive with the others in SLOT_ANCHOR. */
void collective_anchor(lua_State *L);
/* Encodes the value on top of the stack as an entry, and pops it. */
void collective_encode_entry(lua_State *L, Collective *collective, int rank);

static inline Entry *collective_entries(const Collective *collective) {
  return (Entry *)(void *)collective->entries.data;
}

static inline size_t collective_entry_count(const Collective *collective) {
  return collective->entries.size / sizeof(Entry);
}

/* For add_details: appends one more, after a comma if need be. */
void collective_add_detail(Buffer *details, const char *text);

#endif
