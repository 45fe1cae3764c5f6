#include "core/scan.h"

#include "core/packet.h"

/* A rank without a good value sends an empty packet, which leaves its receiver without one too. */
static bool run_step(Call *call, Step step, Cargo *cargo, bool is_good) {
  Shipment shipment;
  shipment.outcome = OUTCOME_DONE;
  if (step.send_to != NOBODY) {
    Parcel *parcel = is_good ? cargo->pack(cargo) : NULL;
    packet_start(call, &(Packet){.rank = step.send_to, .parcel = parcel}, &shipment);
  }
  bool receives = step.receive_from != NOBODY;
  Arrival *arrival = receives ? packet_receive(call, step.receive_from, NULL) : NULL;
  Parcel *received = is_good && !call->has_failed ? packet_open(call, arrival, NULL) : NULL;
  if (!received) arrival_free(arrival, OUTCOME_DROPPED);
  packet_finish(call, step.send_to, &shipment);
  if (received) {
    cargo->absorb(cargo, received, step.placement);
    arrival_free(arrival, OUTCOME_DROPPED);
  }
  return is_good && !call->has_failed && (!receives || received);
}

bool scan_cargo(Call *call, Schedule schedule, Cargo *cargo) {
  if (!call_agree(call)) return false;
  const Comm *comm = call->comm;
  bool is_good = true;
  for (int round = 0; round < schedule_rounds(schedule, comm->size); round++)
    is_good =
        run_step(call, schedule_step(schedule, comm->size, comm->rank, round), cargo, is_good);
  return is_good && (schedule == SCHEDULE_SCAN || comm->rank > 0);
}
