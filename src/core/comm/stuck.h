/* A rank's own part in the search for deadlocks (deadlock.h): telling others what it waits for. */
#ifndef MPILUA_CORE_COMM_STUCK_H
#define MPILUA_CORE_COMM_STUCK_H

#include "core/comm/partners.h"

/* How a rank's call shows in an error. */
typedef struct {
  const char *name;
  const char *site;    /* "job.lua:12" */
  const char *details; /* "root 2, mpi.SUM", or empty */
} Description;

/* A wait with no time limit, which only other ranks can end. */
typedef struct {
  /* False if it can end by itself just now. */
  bool (*add_partners)(void *context, Partners *partners);
  void *context;
  double since;
  uint64_t number; /* tells it from the waits before; 0 outside any */
  bool is_long;    /* so this rank looks for a deadlock by itself */
} StuckWait;

typedef enum { STUCK_NOT, STUCK_WAITING, STUCK_SEARCHING, STUCK_ENDED } StuckKind;

/* The note of an ENVELOPE_DEADLOCK_REPLY. */
typedef struct {
  uint64_t wait;    /* its number */
  uint64_t traffic; /* the channel's */
  int64_t balance;  /* with the suspects, in a confirmation */
  uint64_t scope;   /* the number of the partners' scope */
  int32_t scope_depth;
  int32_t scope_first; /* in the channel: scopes on different ranks may have one number */
  int32_t scope_rank;
  int16_t kind;
  bool has_collectives_aside; /* pending ones, while it waits for something else */
} StuckState;

/* The tag of an ENVELOPE_DEADLOCK_QUERY and of its reply, which also repeats its number. */
typedef enum {
  QUERY_STATE,  /* the reply's body has the bitset of the partners, and then a line of the report */
  QUERY_CONFIRM /* the body has the bitset of the suspects */
} Query;

/* The context of an ENVELOPE_DEADLOCK_QUERY. A waiting rank still advances its collectives, so the
 * ranks that those need count as its partners. They need not, among ranks that all wait for
 * messages. */
typedef enum { AMONG_ALL, AMONG_MESSAGES } Among;

/* The wait that this rank is in. Whoever waits sets it, and calls the next two. */
extern StuckWait stuck_wait;
/* In the slow path, each time that the wait has been found not to be hopeless. */
void stuck_go_on(void);
void stuck_end_wait(void);

/* The binding's way to name the call that is running. */
void stuck_set_describer(Description (*describe)(void));

void stuck_handle_query(Peer *sender, const Envelope *envelope, size_t size);
/* Its note is the state that this rank gave, and its body the report. */
void stuck_handle_report(Peer *sender, const Envelope *envelope, size_t size);

#endif
