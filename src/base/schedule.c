#include "base/schedule.h"

static int doublings_to_reach(int size) {
  return size <= 1 ? 0 : 32 - __builtin_clz((unsigned)size - 1);
}

/* The binomial tree: a rank whose lowest set bit is `distance` hands its partial result down. */
static Step reduce_step(int size, int rank, int distance) {
  Step step = {NOBODY, NOBODY, RECEIVED_GOES_RIGHT};
  if (rank & (distance - 1)) return step;
  if (rank & distance)
    step.send_to = rank - distance;
  else if (distance < size - rank)
    step.receive_from = rank + distance;
  return step;
}

/* Among the ranks from `first` up, each passes its value to the one `distance` above. */
static Step shift_step(int size, int rank, int first, int distance, Placement placement) {
  return (Step){.send_to = rank >= first && distance < size - rank ? rank + distance : NOBODY,
                .receive_from = rank - distance >= first ? rank - distance : NOBODY,
                .placement = placement};
}

int schedule_rounds(Schedule schedule, int size) {
  return schedule == SCHEDULE_EXSCAN ? 1 + doublings_to_reach(size - 1) : doublings_to_reach(size);
}

/* An exclusive scan moves every value up one rank and then scans. That can take one round more than
 * keeping an inclusive and an exclusive result side by side, but it calls the operator half as
 * often and never hands it one value twice, which an operator that owns its arguments forbids. */
Step schedule_step(Schedule schedule, int size, int rank, int round) {
  if (schedule == SCHEDULE_REDUCE) return reduce_step(size, rank, 1 << round);
  if (schedule == SCHEDULE_SCAN) return shift_step(size, rank, 0, 1 << round, RECEIVED_GOES_LEFT);
  if (round == 0) return shift_step(size, rank, 0, 1, RECEIVED_REPLACES);
  return shift_step(size, rank, 1, 1 << (round - 1), RECEIVED_GOES_LEFT);
}
