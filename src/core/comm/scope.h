/* The scope of a comm:try, as one rank sees it. It covers its communicator and all that are made
 * from it. coll/try.h has the collectives that enter and leave it.
 *
 * A rank that fails tells log P others, who pass it on. A rank that knows gives up its sends and
 * receives and starts no more collectives, on what the scope covers. All then meet on a
 * communicator of the scope's own, and put the covered ones back in step. */
#ifndef MPILUA_CORE_COMM_SCOPE_H
#define MPILUA_CORE_COMM_SCOPE_H

#include "core/comm/absence.h"

/* A rank that fails frees its `<close>` communicators before all the others have heard of it. */
typedef enum { BLAME_ANOTHER, BLAME_PERHAPS_ANOTHER, BLAME_ITSELF, BLAME_DEADLOCK } Blame;

typedef struct Scope {
  struct Scope *outer;
  int depth;
  const Comm *covered;
  Comm *meeting;
  bool failed;
  bool is_leaving;
  bool is_irregular;    /* some collective in it was given up */
  bool is_settling;     /* all ranks are leaving, and end every collective that it covers */
  Blame blame;          /* for an error that this rank raises */
  Buffer deadlock;      /* the report, on the rank that it is blamed on */
  Map contacted;        /* the peers that it has sent messages */
  uint64_t raw_balance; /* see scope_note_raw */
} Scope;

/* NULL outside all scopes. */
extern Scope *scope_innermost;

/* It takes over `meeting`. */
void scope_open(Scope *scope, const Comm *covered, Comm *meeting);
void scope_close(Scope *scope);

/* A message or a collective was started inside the scope if its date is later. */
static inline uint64_t scope_number(const Scope *scope) {
  return scope->meeting->context;
}

/* NULL unless this rank is in it. */
Scope *scope_find(const Channel *channel, uint64_t number);
bool scope_covers(const Scope *scope, const Comm *comm);
/* The innermost scope that covers `comm` and has not failed, or NULL. */
Scope *scope_around(const Comm *comm);
/* The outermost scope that covers `comm` and in which this rank will start nothing more. */
const Scope *scope_abandoning(const Comm *comm);

void scope_fail(Scope *scope);
void scope_handle_failure(Peer *sender, const Envelope *envelope, size_t size);
void scope_notice_interrupt(void);
/* Is `comm` covered by a scope that has failed? */
bool scope_is_doomed(const Comm *comm, Absence *absence);

void scope_note_message(const Comm *comm, Peer *peer);
/* This rank is about to raise for that. */
void scope_note_absence(const Comm *comm, const Absence *absence);
/* Raw operations cannot be taken back, so a scope can recover only if all have matched: `messages`
 * must not add up to more than 0 over the ranks, and all must have started the same collectives. */
void scope_note_raw(const Comm *comm, int messages, int collectives);
/* Ends the job unless the sum of the ranks' `raw_balance` shows that. */
void scope_check_raw(uint64_t sum);
_Noreturn void scope_fail_for_raw(void);

#endif
