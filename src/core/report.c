#include "core/report.h"

#include <string.h>

#include "core/bundle.h"
#include "core/comm/scope.h"
#include "core/disagreement.h"
#include "core/support/fatal.h"

typedef struct {
  Receiver receiver;
  Buffer *message;
} Listener;

void report_cause(Description call, int rank, Span cause, Buffer *message) {
  fatal_check_memory(
      buffer_format(message, "%s: %s failed on rank %d: ", call.site, call.name, rank));
  fatal_check_memory(buffer_append(message, cause.data, cause.size));
}

void report_absence(Description call, const Comm *comm, const Absence *absence, Buffer *message) {
  scope_note_absence(comm, absence);
  fatal_check_memory(
      buffer_format(message, "%s: %s on rank %d ", call.site, call.name, comm->rank));
  presence_explain(comm, absence, message);
}

void report_own_failure(Call *call, Buffer *message) {
  Span cause = {call->cause.data, call->cause.size};
  report_cause(call->describe(call), call->comm->rank, cause, message);
}

/* The failed call is over, so the passes that report on it belong to a sequel. */
static void pass_text(Comm *comm, const Buffer *text, int audience, Receiver *receiver) {
  Call sequel = {.comm = comm, .ballot.culprit = NOBODY, .agreed.culprit = NOBODY, .is_open = true};
  Bundle bundle;
  bundle_begin(&bundle, &sequel, audience, receiver);
  Parcel parcel = parcel_view(text->data, text->size);
  if (text->size) bundle_add(&bundle, comm->rank, &parcel);
  fatal_check_memory(bundle_pass(&bundle) && !sequel.has_failed);
}

static void hear(Receiver *receiver, int rank, Parcel *parcel) {
  (void)rank;
  Buffer *message = CONTAINER_OF(receiver, Listener, receiver)->message;
  fatal_check_memory(buffer_append(message, parcel->head.data, parcel->head.size));
}

/* Rank 0 ends up with the text. */
static void describe_disagreement(Call *call, Buffer *text) {
  Disagreement disagreement;
  disagreement_begin(&disagreement);
  Buffer side = {0};
  disagreement_write_side(call->describe(call), &side);
  pass_text(call->comm, &side, 0, &disagreement.receiver);
  buffer_free(&side);
  disagreement_end(&disagreement, text);
}

void report_failure(Call *call, Buffer *message) {
  const Ballot *agreed = &call->agreed;
  if (agreed->absent) {
    Absence absence = {(Reason)agreed->absent, agreed->culprit, agreed->maximum};
    report_absence(call->describe(call), call->comm, &absence, message);
    return;
  }
  Buffer text = {0};
  if (agreed->culprit == NOBODY)
    describe_disagreement(call, &text);
  else if (agreed->culprit == call->comm->rank)
    report_own_failure(call, &text);
  Listener listener = {{.take = hear}, message};
  pass_text(call->comm, &text, EVERYONE, &listener.receiver);
  buffer_free(&text);
}
