#include "core/coll/scan.h"

#include "core/coll/pass.h"
#include "core/coll/peers.h"

/* A rank without a good operand sends none, which leaves its receiver without one too. */
static bool run_round(Collective *collective, Scan *scan, Operand *operand, Step step) {
  switch (scan->at) {
  case 0:
    if (step.send_to != NOBODY) {
      scan->sent = collective_is_sound(collective) ? operand->get(operand) : NULL;
      AWAIT(scan->at, collective->pending.has_opened || !scan->sent ||
                          collective_is_eager(collective, scan->sent));
      if (collective_is_over(collective)) break;
      Ballot mine = {.signature = collective->signature};
      peers_send(collective, &scan->send,
                 (PeerMessage){LANE_DATA, step.send_to, &mine, scan->sent, false});
    }
    scan->received = NULL;
    if (step.receive_from != NOBODY) {
      AWAIT(scan->at, collective_is_over(collective) ||
                          peers_receive(collective, LANE_DATA, step.receive_from, &scan->message,
                                        &scan->theirs));
      if (!collective_is_sound(collective) || scan->theirs.signature != collective->signature)
        peers_drop(&scan->message);
      AWAIT(scan->at, peers_fetch(collective, scan->message, NULL, &scan->received));
      collective->lacks_operand |= !scan->received;
    }
    AWAIT(scan->at, send_is_done(&scan->send.send));
    if (scan->received) operand->combine(operand, scan->received, step.placement);
    peers_drop(&scan->message);
  }
  return finished(&scan->at);
}

bool scan_run(Collective *collective, Scan *scan, Operand *operand, Schedule schedule) {
  const Comm *comm = collective->comm;
  if (!collective->pending.has_opened) pass_agree(collective);
  for (; scan->round < schedule_rounds(schedule, comm->size); scan->round++) {
    Step step = schedule_step(schedule, comm->size, comm->rank, scan->round);
    if (!run_round(collective, scan, operand, step)) return false;
  }
  return collective->pending.has_opened;
}
