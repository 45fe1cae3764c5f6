#include "core/coll/run.h"
#include "core/comm/await.h"

#include <string.h>

#include "core/coll/pass.h"
#include "core/coll/report.h"
#include "core/coll/resume.h"
#include "core/support/fatal.h"
#include "core/transport/wait.h"

/* A rank that knows its scope to have failed stays out, and tells those who ask. */
static bool stays_out(Collective *collective) {
  Absence absence;
  if (!scope_innermost || !scope_is_doomed(collective->comm, &absence)) return false;
  collective->agreed = ballot_of_absence(&absence);
  return true;
}

void run_init(Collective *collective, Comm *comm, const char *name,
              Description (*describe)(Collective *collective)) {
  collective->pending.operation.kind = &queue_kind;
  collective->comm = comm;
  collective->agreed.culprit = NOBODY;
  collective->describe = describe;
  collective_require_text(collective, name, strlen(name));
  stays_out(collective);
}

/* Only a lack of a few bytes, or an interrupt, can fail a rank that was given no chance to say so.
 * The others have returned by now, and would go on as if all had the result. */
static void fail_alone(Collective *collective) {
  collective_fail(collective, "another rank had not enough memory");
  report_own_failure(collective);
  if (!wait_is_interrupted())
    fatal_error("%.*s", (int)collective->error.size, (char *)collective->error.data);
}

/* A collective that was given up through no fault of its own may yet be started by the ranks that
 * it lacked, and would then match the next one of this rank. */
static void note_if_unsettled(const Collective *collective) {
  const Pending *pending = &collective->pending;
  const Scope *scope = scope_find(collective->comm->channel, collective->agreed.scope);
  if (!collective->agreed.absent || !scope || pending->operation.is_awaited) return;
  if (pending->date <= scope_number(scope) || (scope->is_settling && !scope->failed))
    collective->comm->unsettled_by = scope_number(scope);
}

static bool advance(Pending *pending) {
  Collective *collective = CONTAINER_OF(pending, Collective, pending);
  switch (collective->at) {
  case 0:
    if (collective->algorithm) AWAIT(collective->at, collective->algorithm(collective));
    if (!pending->has_opened || collective->needs_verdict)
      AWAIT(collective->at, pass_agree(collective));
    if (collective_is_over(collective)) {
      note_if_unsettled(collective);
      AWAIT(collective->at, report_run(collective));
    } else if (!collective_is_sound(collective)) {
      fail_alone(collective);
    }
  }
  return true;
}

bool run_start(Collective *collective, Algorithm algorithm) {
  if (collective_is_over(collective) || stays_out(collective)) {
    collective->pending.date = collective->comm->channel->next_context;
    collective->pending.is_done = report_run(collective);
    return false;
  }
  if (collective->comm->unsettled_by)
    collective_fail(collective,
                    "the ranks may be out of step, since only some had started a "
                    "nonblocking collective on this communicator when a comm:try failed");
  collective->algorithm = collective->has_failed ? NULL : algorithm;
  queue_start(&collective->pending, collective->comm, advance);
  return collective->algorithm;
}

void run_wait(Collective *collective) {
  await_operation(&collective->pending.operation, NULL);
}

void run_free(Collective *collective) {
  if (collective->cause.data) buffer_free(&collective->cause);
  if (collective->error.data) buffer_free(&collective->error);
}
