/* The scope of a comm:try. It covers its communicator and all that are made from it.
 *
 * A rank that fails tells log P others, who pass it on. A rank that knows gives up its sends and
 * receives and enters no more collectives, on what the scope covers. All then meet on a
 * communicator of the scope's own, and put the covered ones back in step. */
#ifndef MPILUA_CORE_COMM_SCOPE_H
#define MPILUA_CORE_COMM_SCOPE_H

#include "core/call.h"

/* A rank that fails frees its `<close>` communicators, and one that is released takes back its
 * offers, before all the others have heard of the failure. */
typedef enum { BLAME_ANOTHER, BLAME_PERHAPS_ANOTHER, BLAME_ITSELF } Blame;

typedef struct Scope {
  struct Scope *outer;
  Comm *meeting;
  bool failed;
  bool is_leaving;
  Blame blame; /* for an error that this rank raises */
  bool is_irregular;
  Map contacted;        /* the peers that it has sent messages */
  uint64_t raw_balance; /* see scope_note_raw */
} Scope;

/* Collective, as the whole of `call`. False if the call is over and there is no scope. */
bool scope_enter(Call *call, Scope *scope);
/* Collective, as the whole of a call on `scope->meeting`. Returns the rank whose error stands for
 * the scope, or NOBODY. If there is one, a collective on the meeting must follow. */
int scope_leave(Call *call, Scope *scope, bool raised);
/* Local; the last step. */
void scope_close(Scope *scope);

void scope_fail(Scope *scope);
void scope_notice_interrupt(void);
/* Is `comm` covered by a scope that has failed? */
bool scope_is_doomed(const Comm *comm, Absence *absence);
bool scope_covers_any(const Comm *comm);

/* The outermost scope that covers `comm` and in which this rank will start nothing more. */
const Scope *scope_abandoning(const Comm *comm);
/* Is this rank still running the function of that scope? */
bool scope_is_running(const Family *family, uint64_t number);

static inline uint64_t scope_number(const Scope *scope) {
  return scope->meeting->context;
}

void scope_note_message(const Comm *comm, int peer);
/* This rank is about to raise for something that another rank's failure may have caused. */
void scope_note_letdown(const Comm *comm);
void scope_note_absence(const Comm *comm, const Absence *absence);
/* Raw operations cannot be taken back, so a scope can recover only if all have matched: `messages`
 * must not add up to more than 0 over the ranks, and all must have started the same collectives. */
void scope_note_raw(const Comm *comm, int messages, int collectives);
_Noreturn void scope_fail_for_raw(void);

#endif
