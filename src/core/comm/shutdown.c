#include "core/comm/shutdown.h"
#include "core/comm/await.h"

#include "core/comm/queue.h"
#include "core/comm/transfer.h"
#include "core/support/fatal.h"
#include "core/transport/closing.h"
#include "core/transport/progress.h"
#include "core/transport/wait.h"

static void (*current_check)(void);

void shutdown_set_check(void (*check)(void)) {
  current_check = check;
}

static bool none_is_pending(Operation *unused) {
  (void)unused;
  return queue_count() == 0;
}

static bool add_partners(Operation *unused, Partners *partners) {
  (void)unused;
  return queue_add_partners(partners, queue_any()->comm);
}

void shutdown_finish_collectives(void) {
  static const OperationKind kind = {.is_done = none_is_pending, .add_partners = add_partners};
  if (queue_count() > 0 && progress_is_reacting())
    fatal_error("it exits in the middle of a collective");
  await_operation(&(Operation){.kind = &kind}, NULL);
}

static void end_channel(Channel *channel) {
  closing_start(channel);
  size_t cursor = 0;
  for (const MapSlot *slot; (slot = map_next(&channel->comms, &cursor));) {
    transfer_cancel_since(slot->value, 0);
    comm_end(slot->value);
  }
  map_free(&channel->comms);
}

static bool all_are_closed(void *unused) {
  (void)unused;
  return list_is_empty(&channels);
}

void shutdown_run(void) {
  shutdown_finish_collectives();
  if (current_check) current_check();
  for (Link *link = channels.next; link != &channels; link = link->next)
    end_channel(CONTAINER_OF(link, Channel, link));
  wait_until(&(Wait){.done = all_are_closed});
}
