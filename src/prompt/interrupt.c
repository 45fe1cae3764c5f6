/* A signal marks an interrupt as due and borrows the hook of the running coroutine, so that Lua
 * runs at full speed in between. The periodic signal follows the thread's processor time, and so
 * cuts no sleep short; a wait looks at the clock by itself. */
#include "prompt/interrupt.h"

#include <errno.h>
#include <lauxlib.h>
#include <lualib.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "array/caller.h"
#include "base/clock.h"
#include "core/transport/wait.h"

/* Debuggers let this one pass in silence. */
enum { SIGNAL = SIGVTALRM, MOST_HANDLERS = 4, WORK_PER_HOOK = 20 };
static const double PERIOD = 0.02;
static const double LONGEST_PAUSE = 0.5;
static const double SECONDS_TO_FORCE = 0.5;

static InterruptHandler handlers[MOST_HANDLERS + 1];
static pthread_t main_thread;
static timer_t period_timer;
static timer_t force_timer;
static bool is_periodic;
static bool periods_borrow_hooks;
static double last_at;
static _Atomic double force_at; /* 0 unless an interrupt has been demanded */
static atomic_bool is_requested;
static atomic_bool is_due;

static lua_State *volatile main_state;
static lua_State *volatile running;
static lua_CFunction stock_resume;
static lua_CFunction stock_close;

/* What debug.sethook had set. */
static volatile struct {
  lua_Hook function;
  int mask;
  int count;
} borrowed;

static struct timespec as_timespec(double seconds) {
  return (struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
}

static void set_timer(timer_t timer, double delay, double period) {
  timer_settime(timer, 0, &(struct itimerspec){as_timespec(period), as_timespec(delay)}, NULL);
}

static double processor_seconds(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static void call_handlers(Interrupt interrupt) {
  is_due = is_requested = false;
  force_at = 0;
  last_at = clock_seconds();
  for (int i = 0; handlers[i]; i++) handlers[i](interrupt);
  /* A handler's probe walks all the messages that wait inside MPI. */
  double pause = fmin(WORK_PER_HOOK * (clock_seconds() - last_at), LONGEST_PAUSE);
  if (!is_periodic || pause <= PERIOD) return;
  last_at += pause;
  is_due = is_requested;
  set_timer(period_timer, pause, PERIOD);
}

static void on_hook(lua_State *L, lua_Debug *event);

static void return_hook(lua_State *L) {
  if (lua_gethook(L) == on_hook) lua_sethook(L, borrowed.function, borrowed.mask, borrowed.count);
}

void interrupt_poll(void) {
  if (!is_due && !(is_periodic && clock_seconds() > last_at + PERIOD)) return;
  if (running) return_hook(running);
  call_handlers((Interrupt){0});
}

static void on_hook(lua_State *L, lua_Debug *event) {
  (void)event;
  return_hook(L);
  if (is_due) call_handlers((Interrupt){.hooked = L});
}

/* Also if it is ours already: under a line hook, a signal can land while Lua is counting down, and
 * the count then misses 0. The return of a C function still belongs to the line that called it. */
static void borrow_hook(lua_State *L) {
  if (lua_gethook(L) != on_hook) {
    borrowed.function = lua_gethook(L);
    borrowed.mask = lua_gethookmask(L);
    borrowed.count = lua_gethookcount(L);
  }
  double start = processor_seconds();
  lua_sethook(L, on_hook, LUA_MASKCOUNT | (force_at > 0 ? LUA_MASKRET : 0), 1);
  /* That visits every frame, which in deep recursion could take up the whole period. */
  double pause = WORK_PER_HOOK * (processor_seconds() - start);
  if (is_periodic && pause > PERIOD) set_timer(period_timer, pause, PERIOD);
}

/* Borrowing a hook restarts its count and hides an event from it. */
static bool must_leave_hook(lua_State *L) {
  return !is_requested && !periods_borrow_hooks && lua_gethook(L) && lua_gethook(L) != on_hook;
}

static void on_signal(int number) {
  int saved_errno = errno;
  if (!pthread_equal(pthread_self(), main_thread)) {
    pthread_kill(main_thread, number);
  } else if (force_at > 0 && clock_seconds() >= force_at) {
    call_handlers((Interrupt){.is_forced = true});
  } else if (!running || !must_leave_hook(running)) {
    is_due = true;
    if (running) borrow_hook(running);
  }
  errno = saved_errno;
}

static void switch_to(lua_State *coroutine) {
  lua_State *previous = running;
  if (!previous) return;
  running = coroutine;
  if (!is_due) return;
  return_hook(previous);
  pthread_kill(main_thread, SIGNAL);
}

/* Lua does not tell which coroutine is running, so this stands in for coroutine.resume. Calling the
 * stock function directly keeps its error messages. */
static int resume(lua_State *L) {
  lua_State *resumer = running; /* not L if C code has resumed that */
  if (lua_isthread(L, 1)) switch_to(lua_tothread(L, 1));
  int results = stock_resume(L);
  switch_to(resumer);
  return results;
}

/* As in stock Lua, an error closes the coroutine, and a message gains the caller's line. */
static int raise_again(lua_State *L, lua_State *coroutine) {
  lua_xmove(coroutine, L, 1);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  int status = lua_status(coroutine);
  if (status != LUA_OK && status != LUA_YIELD) stock_close(L);
  if (status != LUA_ERRMEM && lua_type(L, -1) == LUA_TSTRING) {
    luaL_where(L, 1);
    lua_insert(L, -2);
    lua_concat(L, 2);
  }
  return lua_error(L);
}

static int resume_wrapped(lua_State *L) {
  lua_State *resumer = running;
  lua_State *coroutine = lua_tothread(L, lua_upvalueindex(1));
  int count = lua_gettop(L);
  if (!lua_checkstack(coroutine, count)) return luaL_error(L, "too many arguments to resume");
  lua_xmove(L, coroutine, count);
  switch_to(coroutine);
  int status = lua_resume(coroutine, L, count, &count);
  switch_to(resumer);
  if (status != LUA_OK && status != LUA_YIELD) return raise_again(L, coroutine);
  if (!lua_checkstack(L, count)) {
    lua_pop(coroutine, count);
    return luaL_error(L, "too many results to resume");
  }
  lua_xmove(coroutine, L, count);
  return count;
}

static int wrap(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  lua_State *coroutine = lua_newthread(L);
  lua_pushvalue(L, 1);
  lua_xmove(L, coroutine, 1);
  lua_pushcclosure(L, resume_wrapped, 1);
  return 1;
}

static void follow_coroutines(lua_State *L) {
  static const luaL_Reg functions[] = {{"resume", resume}, {"wrap", wrap}, {NULL, NULL}};
  lua_getglobal(L, LUA_COLIBNAME);
  lua_getfield(L, -1, "resume");
  stock_resume = lua_tocfunction(L, -1);
  lua_getfield(L, -2, "close");
  stock_close = lua_tocfunction(L, -1);
  lua_pop(L, 2);
  luaL_setfuncs(L, functions, 0);
  lua_pop(L, 1);
}

void interrupt_open(lua_State *L) {
  follow_coroutines(L);
  main_thread = pthread_self();
  main_state = running = L;
  sigaction(SIGNAL, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGNAL};
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &period_timer) != 0 ||
      timer_create(CLOCK_MONOTONIC, &event, &force_timer) != 0)
    luaL_error(L, "cannot create a timer: %s", strerror(errno));
  wait_set_observer(interrupt_poll);
  pthread_atfork(NULL, NULL, interrupt_close);
}

void interrupt_forget_state(void) {
  running = main_state = NULL;
}

void interrupt_close(void) {
  interrupt_forget_state();
  memset(handlers, 0, sizeof handlers);
}

void interrupt_add_handler(InterruptHandler handler) {
  int count = 0;
  while (handlers[count]) count++;
  handlers[count] = handler;
}

void interrupt_periodically(bool borrows_hooks) {
  periods_borrow_hooks = borrows_hooks;
  is_periodic = true;
  set_timer(period_timer, PERIOD, PERIOD);
}

void interrupt_request(void) {
  is_requested = true;
  pthread_kill(main_thread, SIGNAL);
}

void interrupt_demand(void) {
  if (force_at > 0) return;
  force_at = clock_seconds() + SECONDS_TO_FORCE;
  set_timer(force_timer, SECONDS_TO_FORCE, 0);
  interrupt_request();
}

/* Inside mpilua's own Lua code, the function that the user's line has called; otherwise `name`. */
static const char *name_for_user(lua_State *L, const char *name) {
  bool is_inside = false;
  lua_Debug frame;
  for (int level = 1; lua_getstack(L, level, &frame) && !caller_is_user(L, &frame); level++) {
    is_inside = is_inside || *frame.what != 'C';
    if (is_inside && lua_getinfo(L, "n", &frame)) name = frame.name;
  }
  return name ? name : "";
}

static int find_site_of_caller(lua_State *L) {
  site_find(L, name_for_user(L, NULL), lua_touserdata(L, 1));
  return 0;
}

/* A coroutine that is inside a C function stands still, so even a signal handler may read it. */
static void find_site_of_call(lua_State *L, Site *site) {
  lua_Debug frame = {0};
  if (L && lua_getstack(L, 0, &frame) && lua_getinfo(L, "n", &frame))
    site_find(L, name_for_user(L, frame.name), site);
}

Site interrupt_site(Interrupt interrupt) {
  Site site = {.place = "?"};
  if (interrupt.hooked) {
    /* Through a call, since site_find skips the running function. */
    lua_pushcfunction(interrupt.hooked, find_site_of_caller);
    lua_pushlightuserdata(interrupt.hooked, &site);
    lua_call(interrupt.hooked, 1, 0);
  } else {
    find_site_of_call(running, &site);
  }
  if (*site.place == '?' && running != main_state) find_site_of_call(main_state, &site);
  if (strcmp(site.place, "?") == 0) *site.place = '\0';
  return site;
}
