#include "host/monitor.h"

#include "binding/observer.h"
#include "core/activity.h"
#include "core/wait.h"
#include "host/job.h"
#include "host/profile.h"
#include "host/sites.h"
#include "host/trace.h"
#include "host/watchdog.h"

static bool has_watchdog;
static bool has_profile;
static bool has_trace;
static double origin;
static double script_seconds;
static Measurement at_begin; /* the counters when the open call began */

static void begin_call(const char *call, const char *place, bool is_sequel) {
  if (has_watchdog) watchdog_begin_call(call, place);
  if (!has_profile && !has_trace) return;
  Site site;
  sites_fill(&site, call, place);
  at_begin = (Measurement){.site = sites_number(&site),
                           .is_sequel = is_sequel,
                           .wait = activity.wait_seconds,
                           .operators = activity.operator_seconds,
                           .bytes = activity.bytes};
  at_begin.start = wait_clock() - origin;
}

static void end_call(void) {
  if (has_watchdog) watchdog_end_call();
  if (!has_profile && !has_trace) return;
  Measurement call = {.site = at_begin.site,
                      .is_sequel = at_begin.is_sequel,
                      .start = at_begin.start,
                      .duration = wait_clock() - origin - at_begin.start,
                      .wait = activity.wait_seconds - at_begin.wait,
                      .operators = activity.operator_seconds - at_begin.operators,
                      .bytes = activity.bytes - at_begin.bytes,
                      .awaited = activity.awaited};
  if (has_profile) profile_add(&call);
  if (has_trace) trace_add(&call);
}

void monitor_start(const Options *options) {
  static const Observer observer = {begin_call, end_call};
  has_watchdog = options->timeout > 0;
  has_profile = options->profile;
  has_trace = options->trace_path != NULL;
  if (!has_watchdog && !has_profile && !has_trace) return;
  if (has_trace) trace_open(options->trace_path);
  if (has_watchdog) watchdog_start(options->timeout);
  /* Also for the watchdog: on a crowded node, the spinning that opens a wait can take seconds. */
  activity.timing = true;
  observer_set(&observer);
  /* The clocks of different nodes have nothing in common but this moment. */
  job_barrier();
  origin = wait_clock();
}

void monitor_end_script(void) {
  observer_set(NULL);
  if (script_seconds == 0) script_seconds = wait_clock() - origin;
  if (has_watchdog) watchdog_end_script();
}

int monitor_finish(void) {
  if (has_watchdog) watchdog_stop();
  if (has_profile) profile_report(script_seconds);
  return has_trace && !trace_write() ? STATUS_ERROR : 0;
}
