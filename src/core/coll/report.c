#include "core/coll/report.h"

#include <stdlib.h>

#include "core/coll/concatenation.h"
#include "core/coll/disagreement.h"
#include "core/coll/resume.h"
#include "core/support/fatal.h"

typedef struct Report {
  int at;
  Ballot verdict;
  Concatenation texts;
  Disagreement disagreement;
  Sink listener;
} Report;

void report_cause(Description call, int rank, Span cause, Buffer *message) {
  fatal_check_memory(
      buffer_format(message, "%s: %s failed on rank %d: ", call.site, call.name, rank));
  fatal_check_memory(buffer_append(message, cause.data, cause.size));
}

void report_absence(Description call, const Comm *comm, const Absence *absence, Buffer *message) {
  scope_note_absence(comm, absence);
  fatal_check_memory(
      buffer_format(message, "%s: %s on rank %d ", call.site, call.name, comm->rank));
  absence_explain(comm, absence, message);
}

void report_own_failure(Collective *collective) {
  Span cause = {collective->cause.data, collective->cause.size};
  report_cause(collective->describe(collective), collective->comm->rank, cause, &collective->error);
}

static void hear(Sink *listener, int rank, Payload *text) {
  (void)rank;
  Collective *collective = CONTAINER_OF(listener, Report, listener)->texts.collective;
  fatal_check_memory(buffer_append(&collective->error, text->head.data, text->head.size));
}

/* Moves what this rank has written in `error` to the next pass. That belongs to a fresh start, in
 * which nothing has failed and there is nothing to disagree on. */
static void offer_text(Collective *collective, Report *report) {
  collective->signature = 0;
  collective->ballot = (Ballot){0};
  collective->agreed = (Ballot){.culprit = NOBODY};
  collective->has_failed = collective->lacks_operand = false;
  Payload text = payload_view(collective->error.data, collective->error.size);
  if (text.head.size) concatenation_add(collective, &report->texts, collective->comm->rank, &text);
  collective->error.size = 0;
}

static bool share(Collective *collective, Report *report) {
  switch (report->at) {
  case 0:
    if (report->verdict.culprit == NOBODY) {
      disagreement_begin(&report->disagreement);
      disagreement_write_side(collective->describe(collective), &collective->error);
      offer_text(collective, report);
      AWAIT(report->at,
            concatenation_run(collective, &report->texts, 0, &report->disagreement.sink));
      fatal_check_memory(collective_is_sound(collective));
      disagreement_end(&report->disagreement, &collective->error);
    } else if (report->verdict.culprit == collective->comm->rank) {
      report_own_failure(collective);
    }
    offer_text(collective, report);
    AWAIT(report->at, concatenation_run(collective, &report->texts, EVERYONE, &report->listener));
    fatal_check_memory(collective_is_sound(collective));
  }
  return finished(&report->at);
}

bool report_run(Collective *collective) {
  const Ballot *agreed = &collective->agreed;
  if (!collective->report && agreed->absent) {
    Absence absence = {(Reason)agreed->absent, agreed->culprit, agreed->scope};
    report_absence(collective->describe(collective), collective->comm, &absence,
                   &collective->error);
    return true;
  }
  if (!collective->report) {
    collective->report = allocate_or_abort(sizeof(Report));
    *collective->report = (Report){.verdict = *agreed, .listener.take = hear};
  }
  if (!share(collective, collective->report)) return false;
  collective->agreed = collective->report->verdict;
  free(collective->report);
  return true;
}
