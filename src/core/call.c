#include "core/call.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/comm/scope.h"
#include "core/packet.h"
#include "core/report.h"
#include "core/support/fatal.h"
#include "core/transport/wait.h"
#include "core/tree.h"

void call_require(Call *call, uint64_t value) {
  uint64_t mixed = (call->ballot.signature ^ value) * UINT64_C(0x9E3779B97F4A7C15);
  call->ballot.signature = (mixed ^ mixed >> 29) + 1;
}

void call_require_text(Call *call, const char *text, size_t size) {
  uint64_t word = 0;
  call_require(call, size);
  for (; size >= sizeof word; size -= sizeof word, text += sizeof word) {
    memcpy(&word, text, sizeof word);
    call_require(call, word);
  }
  for (size_t i = 0; i < size; i++) word = word << 8 | (unsigned char)text[i];
  call_require(call, word);
}

/* A rank that knows its scope to have failed stays out, and tells those who ask. */
void call_begin(Call *call, Comm *comm, const char *name, Description (*describe)(Call *call)) {
  *call = (Call){
      .comm = comm, .ballot.culprit = NOBODY, .agreed.culprit = NOBODY, .describe = describe};
  call_require_text(call, name, strlen(name));
  Absence absence;
  if (scope_is_doomed(comm, &absence)) {
    call->agreed = packet_absent_ballot(&absence);
    call->is_open = true;
    return;
  }
  comm->in_collective = true;
  if (++comm->sequence > comm->family->highest_sequence)
    comm->family->highest_sequence = comm->sequence;
}

void call_fail_with(Call *call, const char *cause, size_t size) {
  if (call->has_failed) return;
  call->has_failed = true;
  fatal_check_memory(buffer_append(&call->cause, cause, size));
}

void call_fail(Call *call, const char *format, ...) {
  char cause[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  call_fail_with(call, cause, strlen(cause));
}

bool call_agree(Call *call) {
  return tree_pass(call, NULL);
}

/* Only a lack of a few bytes, or an interrupt, can fail a rank that was given no chance to say so.
 * The others have returned by now, and would go on as if all had the result. */
static void fail_alone(Call *call, Buffer *message) {
  report_own_failure(call, message);
  if (!wait_is_interrupted()) fatal_error("%.*s", (int)message->size, (char *)message->data);
}

bool call_end(Call *call, Buffer *message) {
  if (!call->is_open || call->needs_verdict) call_agree(call);
  bool succeeded = call_is_sound(call);
  if (!ballot_is_clean(&call->agreed))
    report_failure(call, message);
  else if (!succeeded)
    fail_alone(call, message);
  envelope_flush();
  call->comm->in_collective = false;
  if (call->cause.data) buffer_free(&call->cause);
  return succeeded;
}
