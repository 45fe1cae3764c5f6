/* The mpilua executable. With -n it starts the ranks; otherwise it is one, and runs the script and
 * the prompt between the start and the end of MPI. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "core/comm/runtime.h"
#include "core/support/environment.h"
#include "core/support/slurm.h"
#include "host/crash.h"
#include "host/ending.h"
#include "host/failure.h"
#include "host/monitor.h"
#include "host/options.h"
#include "host/script.h"
#include "host/termination.h"
#include "launch/direct_input.h"
#include "launch/job.h"
#include "launch/launcher.h"
#include "launch/output.h"
#include "prompt/prompt.h"

static Options options;

static void print_version(void) {
  printf("mpilua %s (%s, %s)\n", MPILUA_VERSION, LUA_RELEASE, environment_library_name());
  fflush(stdout);
}

/* Shows the help or a complaint, once however many ranks there are. */
static int show_usage(void) {
  bool is_launched = environment_has_launcher();
  if (is_launched) job_start(MPI_THREAD_SINGLE);
  if (job.rank == 0 && options.complaint[0])
    fprintf(stderr, "mpilua: %s\nTry 'mpilua --help'.\n", options.complaint);
  else if (job.rank == 0)
    fputs(options_help, stdout);
  fflush(stdout);
  if (is_launched) {
    runtime_finish();
    job_finish();
  }
  return options.complaint[0] ? STATUS_USAGE : 0;
}

static void remark_on_unused_tasks(void) {
  long tasks = slurm_tasks_on_offer();
  if (tasks < 2 || job.size > 1 || environment_has_launcher()) return;
  if (options.script || options.executes || (options.prompt && !isatty(STDIN_FILENO)))
    fprintf(stderr,
            "mpilua: running on one rank, though the Slurm job has %ld tasks. Use 'mpilua -n %ld' "
            "or srun; 'mpilua -n 1' if one is meant\n",
            tasks, tasks);
}

static int run_lua(void) {
  lua_State *L = script_open(&options);
  termination_enable();
  failure_listen();
  crash_catch();
  monitor_start(&options);
  script_run(L, &options);
  if (options.prompt) {
    monitor_end_script();
    Buffer preamble = options_as_lua(&options);
    int status = prompt_run(L, (const char *)preamble.data);
    buffer_free(&preamble);
    if (status != 0) return status;
  }
  ending_close_state(L);
  return 0;
}

static int run_rank(void) {
  termination_catch();
  bool has_threads = job_start(options.timeout > 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED);
  ending_start();
  bool has_work = options.script || options.executes || options.prompt;
  if (has_work && environment_report_mismatch("mpilua: ")) return STATUS_USAGE;
  remark_on_unused_tasks();
  direct_input_accept(job.rank);
  environment_tidy_up();
  if (job.size > 1 || options.tag_output) output_start(options.tag_output);
  if (options.timeout > 0 && !has_threads)
    failure_end_job(STATUS_USAGE, "'--timeout' needs an MPI with MPI_THREAD_MULTIPLE", "");
  if (options.version && job.rank == 0) print_version();
  return run_lua();
}

/* Otherwise MPI's first pipe or socket would take the place of a closed one. Opened the wrong way
 * round, it still fails when it is used. */
static void hold_standard_descriptors(void) {
  for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
    if (fcntl(descriptor, F_GETFD) < 0)
      open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int count, char **words) {
  hold_standard_descriptors();
  direct_input_end_trial();
  termination_restore_hangup();
  environment_drop_inherited();
  options_parse(&options, count, words);
  if (options.ranks && environment_has_launcher())
    snprintf(options.complaint, sizeof options.complaint,
             "'-n' starts ranks, but a launcher has started this one already");
  if (options.complaint[0] || options.help) return show_usage();
  if (!options.ranks) ending_exit(run_rank());
  Launch launch = {options.ranks, options.count, options.words};
  if (options.prompt) return prompt_launch(&launch);
  direct_input_offer();
  launcher_exec(&launch);
  return STATUS_ERROR;
}
