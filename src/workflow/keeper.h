/* A child process that cannot outlive its rank, and neither can anything that it starts.
 *
 * A rank that is killed cleans nothing up, and a process group does not hold a program that calls
 * setsid. So a third process stands between the two: the keeper. It has a session of its own, out
 * of the launcher's reach, and adopts all orphans below it. When the rank dies, the rank says so,
 * or the time is up, it kills them all. Otherwise it ends with the last of them. */
#ifndef MPILUA_WORKFLOW_KEEPER_H
#define MPILUA_WORKFLOW_KEEPER_H

#include <lua.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

/* In memory that all three processes share. */
typedef struct {
  atomic_int child;
  atomic_int wait_status;
  atomic_bool has_ended; /* the child, that is */
  atomic_bool timed_out;
  atomic_bool must_stop;
  char complaint[512]; /* for a child to say why it cannot do its job */
} KeeperRecord;

/* All zero while there is none. */
typedef struct {
  KeeperRecord *record;
  pid_t process;
  pid_t owner;
  int notice; /* a descriptor that becomes readable once the child has ended */
} Keeper;

/* As fork: 0 in the child, -1 with errno on failure. The child has no signal handlers, and leads a
 * process group. `seconds` may be infinite. */
int keeper_fork(Keeper *keeper, double seconds);

/* Pushes the exit status, the signal or nil, and whether the time was up, once `notice` is
 * readable. As in a shell, a signal gives a status of 128 more than its number. */
int keeper_push_ending(lua_State *L, const Keeper *keeper);

/* Ends the child and all that it has started. */
void keeper_stop(Keeper *keeper);
/* Once `notice` is readable: what the child has left runs on, until the time is up or the rank
 * ends. */
void keeper_release(Keeper *keeper);

/* Calls `visit` with each open descriptor past the standard three. */
void keeper_each_descriptor(void (*visit)(int descriptor, int spared), int spared);

#endif
