/* Which task of comm:map or comm:pool this rank is running, for those who report a crash, a hang or
 * a trace. A task that runs tasks of its own, on mpi.self, counts as one. */
#ifndef MPILUA_WORKFLOW_TASK_WATCH_H
#define MPILUA_WORKFLOW_TASK_WATCH_H

#include <lua.h>
#include <stdbool.h>

enum { TASK_NAME_SIZE = 128 };

/* Copies the name of the running task, or returns false if there is none. A name is one line, as in
 * `item 17 (a = 1.5, file = "x.txt")` or `task 3 ("merge")`, and need not be valid UTF-8. Safe in a
 * signal handler and in any thread. */
bool task_watch_current(char name[TASK_NAME_SIZE]);

/* Sees each attempt at a task, in the rank, also if a child process runs it. The two come in pairs
 * and never nest; communicating calls may come between them. Neither may raise or communicate. */
typedef struct {
  void (*begin)(const char *name); /* the name is good until `end` returns */
  void (*end)(void);
} TaskObserver;

/* NULL for none. The observer is not copied. */
void task_watch_set_observer(const TaskObserver *observer);

/* True in the child process that runs a rank's isolated tasks. It is a fork of the rank that must
 * never call MPI, not even from a finalizer. */
bool task_watch_is_isolated(void);
void task_watch_set_isolated(void);

/* Adds `watch` and `task_name` to the table on top of the stack. */
void task_watch_open(lua_State *L);

#endif
