/* Who sends to whom in a reduction and in a scan. The real collectives and the operator lab both
 * take their steps from here. */
#ifndef MPILUA_BASE_SCHEDULE_H
#define MPILUA_BASE_SCHEDULE_H

#include <stdbool.h>

enum { NOBODY = -1 };

typedef enum { SCHEDULE_REDUCE, SCHEDULE_SCAN, SCHEDULE_EXSCAN } Schedule;

typedef enum {
  RECEIVED_GOES_RIGHT, /* mine = op(mine, received) */
  RECEIVED_GOES_LEFT,  /* mine = op(received, mine) */
  RECEIVED_REPLACES    /* mine = received; a rank that receives nothing is left with nothing */
} Placement;

/* In one round a rank sends the value it had before the round, and then takes in what it gets. */
typedef struct {
  int send_to;
  int receive_from;
  Placement placement;
} Step;

int schedule_rounds(Schedule schedule, int size);
Step schedule_step(Schedule schedule, int size, int rank, int round);

#endif
