/* A call's cost is the change in the clock and the counters between the observer's two events. */
#include "host/monitor.h"

#include "base/clock.h"
#include "binding/call/observer.h"
#include "core/support/counters.h"
#include "host/profile.h"
#include "host/sites.h"
#include "host/trace.h"
#include "host/watchdog.h"
#include "launch/job.h"
#include "workflow/task_watch.h"

static bool has_watchdog;
static bool has_profile;
static bool has_trace;
static double origin;
static double script_seconds;
static Measurement at_begin; /* the counters when the open call began */
static const char *task_name;
static double task_start;

static void begin_call(const char *call, const char *place, bool is_sequel) {
  if (has_watchdog) watchdog_begin_call(call, place);
  if (!has_profile && !has_trace) return;
  Site site;
  sites_fill(&site, call, place);
  at_begin = (Measurement){.site = sites_number(&site),
                           .is_sequel = is_sequel,
                           .wait = counters.wait_seconds,
                           .operators = counters.operator_seconds,
                           .bytes = counters.bytes};
  at_begin.start = clock_seconds() - origin;
}

static void end_call(void) {
  if (has_watchdog) watchdog_end_call();
  if (!has_profile && !has_trace) return;
  Measurement call = {.site = at_begin.site,
                      .is_sequel = at_begin.is_sequel,
                      .start = at_begin.start,
                      .duration = clock_seconds() - origin - at_begin.start,
                      .wait = counters.wait_seconds - at_begin.wait,
                      .operators = counters.operator_seconds - at_begin.operators,
                      .bytes = counters.bytes - at_begin.bytes,
                      .awaited = counters.awaited};
  if (has_profile) profile_add(&call);
  if (has_trace) trace_add(&call);
}

static void begin_task(const char *name) {
  task_name = name;
  task_start = clock_seconds() - origin;
}

static void end_task(void) {
  trace_add_task(task_name, task_start, clock_seconds() - origin - task_start);
}

void monitor_start(const Options *options) {
  static const Observer observer = {begin_call, end_call};
  static const TaskObserver task_observer = {begin_task, end_task};
  has_watchdog = options->timeout > 0;
  has_profile = options->profile;
  has_trace = options->trace_path != NULL;
  if (!has_watchdog && !has_profile && !has_trace) return;
  if (has_trace) trace_open(options->trace_path);
  if (has_watchdog) watchdog_start(options->timeout);
  /* Also for the watchdog: on a crowded node, the spinning that opens a wait can take seconds. */
  counters.timing = true;
  observer_set(&observer);
  if (has_trace) task_watch_set_observer(&task_observer);
  /* The clocks of different nodes have nothing in common but this moment. */
  job_barrier();
  origin = clock_seconds();
}

void monitor_end_script(void) {
  observer_set(NULL);
  task_watch_set_observer(NULL);
  if (script_seconds == 0) script_seconds = clock_seconds() - origin;
  if (has_watchdog) watchdog_end_script();
}

int monitor_finish(void) {
  if (has_watchdog) watchdog_stop();
  if (has_profile) profile_report(script_seconds);
  return has_trace && !trace_write() ? STATUS_ERROR : 0;
}
