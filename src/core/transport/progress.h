/* Takes in what other ranks have sent, and moves all that is pending along. It never waits. */
#ifndef MPILUA_CORE_TRANSPORT_PROGRESS_H
#define MPILUA_CORE_TRANSPORT_PROGRESS_H

#include <stdbool.h>

#include "base/list.h"

/* How the layers above take part. Both functions are optional. */
typedef struct {
  Link link;
  /* Called after a poll in which something happened, never inside itself or another of its kind. It
   * may run Lua, which may poll again. */
  void (*react)(void);
  /* Called again and again while a rank waits, polls in vain or sleeps. */
  void (*idle)(void);
} ProgressHandler;

/* For good; adding it again does nothing. */
void progress_add_handler(ProgressHandler *handler);

/* Handles at most one envelope of each channel. */
void progress_poll(void);
/* Polls until nothing more happens, within bounds: for calls that look without waiting. */
void progress_drain(void);
/* Calls the handlers as if something had happened. */
void progress_react(void);
bool progress_is_reacting(void);
/* Have they seen all that has happened? */
bool progress_is_settled(void);

/* For a rank that has nothing to do. `wants_message` unless it only sleeps. */
void progress_idle(bool wants_message);

/* For a rank that is about to block inside MPI: hands MPI all that it can move by itself. */
void progress_push(void);

#endif
