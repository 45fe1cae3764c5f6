#include "prompt/interrupt.h"

#include <errno.h>
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "core/transport/wait.h"
#include "prompt/console.h"
#include "prompt/cue.h"
#include "prompt/processes.h"
#include "prompt/signals.h"

#define TICK_SIGNAL (SIGRTMIN + 3)
enum { TICK_NANOSECONDS = 50 * 1000 * 1000, COROUTINE_INSTRUCTIONS = 10000, WORK_PER_HOOK = 20 };
/* After the first error, __close handlers get this long. Then every instruction raises. */
static const double CLEAN_UP_SECONDS = 0.25;

static lua_State *main_state;
static pthread_t main_thread;
static timer_t timer;
static bool has_timer;

static volatile sig_atomic_t tick_due;
static volatile sig_atomic_t stoppable;
static volatile sig_atomic_t is_warned; /* of Ctrl-C, perhaps long before the cue */
static bool cued; /* rank 0 gives one cue a statement: on Ctrl-C, or else at the end */
static double first_raised_at;

/* What debug.sethook had set when a tick borrowed the hook. */
static volatile struct {
  lua_Hook function;
  int mask;
  int count;
  double not_again_before; /* in processor time */
} borrowed;

static void look_up(void) {
  if (!tick_due || cued) return;
  tick_due = false;
  if (is_warned && !cue_is_mine_to_give()) wait_set_interrupted(true);
  cued = cue_is_mine_to_give() ? console_take_interrupt() : cue_try_take();
  if (!cued) return;
  if (cue_is_mine_to_give()) cue_give();
  wait_set_interrupted(true);
}

static void hook(lua_State *L, lua_Debug *event);

/* A tick cannot know which coroutine is running, so those keep a hook all the time. */
static void relax(lua_State *L) {
  if (L != main_state)
    lua_sethook(L, hook, LUA_MASKCOUNT, COROUTINE_INSTRUCTIONS);
  else if (lua_gethook(L) == hook)
    lua_sethook(L, borrowed.function, borrowed.mask, borrowed.count);
}

static void hook(lua_State *L, lua_Debug *event) {
  (void)event;
  relax(L);
  if (!stoppable) return;
  look_up();
  if (!wait_is_interrupted()) return;
  if (first_raised_at == 0)
    first_raised_at = clock_seconds();
  else if (clock_seconds() - first_raised_at > CLEAN_UP_SECONDS)
    lua_sethook(L, hook, LUA_MASKCOUNT, 1);
  else
    return;
  lua_pushliteral(L, "interrupted");
  lua_error(L);
}

static double processor_seconds(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

/* Setting a hook visits every frame. In deep recursion on a crowded core, doing so at each tick
 * would leave no time for the statement. */
static void borrow_hook(void) {
  double start = processor_seconds();
  if (start < borrowed.not_again_before) return;
  if (lua_gethook(main_state) != hook) {
    borrowed.function = lua_gethook(main_state);
    borrowed.mask = lua_gethookmask(main_state);
    borrowed.count = lua_gethookcount(main_state);
  }
  /* Also if it is ours already: under a line hook, a tick can land while Lua is counting down, and
   * the count then misses 0. */
  lua_sethook(main_state, hook, LUA_MASKCOUNT, 1);
  borrowed.not_again_before = start + WORK_PER_HOOK * (processor_seconds() - start);
}

static void on_tick(int number) {
  if (!pthread_equal(pthread_self(), main_thread)) {
    pthread_kill(main_thread, number);
    return;
  }
  tick_due = true;
  if (stoppable) borrow_hook();
}

/* Ctrl-C also kills a program that the statement may be reading from. The statement must stop
 * before it takes the cut output for whole, and puts it into a checkpoint. */
static void on_warning(int number) {
  (void)number;
  is_warned = true;
  borrowed.not_again_before = 0;
  pthread_kill(main_thread, TICK_SIGNAL);
}

/* Stands in for coroutine.create or coroutine.wrap, which is its upvalue. Calling that directly
 * keeps its error messages. */
static int make_coroutine(lua_State *L) {
  lua_tocfunction(L, lua_upvalueindex(1))(L);
  int made = lua_gettop(L);
  if (lua_isfunction(L, made)) lua_getupvalue(L, made, 1);
  lua_State *coroutine = lua_tothread(L, -1);
  if (coroutine && !lua_gethook(coroutine)) relax(coroutine);
  lua_settop(L, made);
  return 1;
}

void interrupt_cover_coroutines(lua_State *L) {
  static const char *const makers[] = {"create", "wrap"};
  main_state = L;
  luaL_requiref(L, LUA_COLIBNAME, luaopen_coroutine, false);
  for (size_t i = 0; i < sizeof makers / sizeof makers[0]; i++) {
    lua_getfield(L, -1, makers[i]);
    lua_pushcclosure(L, make_coroutine, 1);
    lua_setfield(L, -2, makers[i]);
  }
  lua_pop(L, 1);
}

/* os.exit can close the state in the middle of a statement, and no tick may touch it after that. */
static int close_with_state(lua_State *L) {
  (void)L;
  interrupt_close();
  return 0;
}

void interrupt_open(lua_State *L) {
  lua_newtable(L);
  lua_pushcfunction(L, close_with_state);
  lua_setfield(L, -2, "__gc");
  lua_pushvalue(L, -1);
  lua_setmetatable(L, -2);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &timer);

  main_thread = pthread_self();
  sigaction(TICK_SIGNAL, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
  sigaction(PROCESSES_WARNING,
            &(struct sigaction){.sa_handler = on_warning, .sa_flags = SA_RESTART}, NULL);
  signals_also_call(SIGINT, on_warning);
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = TICK_SIGNAL};
  has_timer = timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
  if (!has_timer) luaL_error(L, "cannot create a timer: %s", strerror(errno));
}

void interrupt_close(void) {
  stoppable = false;
  wait_set_observer(NULL);
  if (has_timer) timer_delete(timer);
  has_timer = false;
}

static void tick_every(long nanoseconds) {
  struct timespec period = {.tv_nsec = nanoseconds};
  timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
}

void interrupt_begin(void) {
  cued = false;
  is_warned = false;
  first_raised_at = 0;
  borrowed.not_again_before = 0;
  wait_set_observer(look_up);
  tick_every(TICK_NANOSECONDS);
}

bool interrupt_end(void) {
  tick_every(0);
  wait_set_observer(NULL);
  wait_set_interrupted(false);
  if (!cued) cue_pass();
  return cued;
}

int interrupt_pcall(lua_State *L, int arguments, int handler) {
  stoppable = true;
  int status = lua_pcall(L, arguments, LUA_MULTRET, handler);
  stoppable = false;
  relax(L);
  return status;
}
