/* The C API, from a program that owns MPI. Each test has a Lua state of its own. */
#include <lauxlib.h>
#include <lualib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "core/transport/wait.h"
#include "mpilua.h"

static lua_State *L;
static int rank;
static int size;

static int open_state(void **unused) {
  (void)unused;
  L = luaL_newstate();
  luaL_openlibs(L);
  return 0;
}

/* Ranks that sat a test out wait here, without taking the processor from the others. */
static int close_state(void **unused) {
  (void)unused;
  lua_close(L);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  return wait_for_request(&request, MPI_STATUS_IGNORE);
}

static void run(const char *text) {
  if (luaL_dostring(L, text) != LUA_OK) fail_msg("%s", lua_tostring(L, -1));
}

static MPI_Comm handle_of(const char *chunk) {
  run(chunk);
  return mpilua_tocomm(L, -1);
}

static void set_comm(MPI_Comm comm) {
  mpilua_pushcomm(L, comm);
  lua_setglobal(L, "comm");
}

static int push_comm(lua_State *state) {
  mpilua_pushcomm(state, *(MPI_Comm *)lua_touserdata(state, lua_upvalueindex(1)));
  return 1;
}

/* Lets Lua call push(). */
static void offer(MPI_Comm *comm) {
  lua_pushlightuserdata(L, comm);
  lua_pushcclosure(L, push_comm, 1);
  lua_setglobal(L, "push");
}

static void assert_refused(MPI_Comm comm, const char *cause) {
  offer(&comm);
  run("return select(2, pcall(push))");
  assert_non_null(strstr(luaL_tolstring(L, -1, NULL), cause));
}

/* The first `count` ranks, backwards; MPI_COMM_NULL on the others. */
static MPI_Comm first_ranks(int count) {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank < count ? 0 : MPI_UNDEFINED, -rank, &part);
  return part;
}

/* It comes first, so that the last rank has never touched mpilua. */
static void only_the_ranks_of_a_part_need_run_lua(void **unused) {
  (void)unused;
  int count = size > 1 ? size - 1 : 1;
  MPI_Comm part = first_ranks(count);
  if (part == MPI_COMM_NULL) return;
  set_comm(part);
  assert_int_equal(0, lua_gettop(L));
  assert_true(handle_of("return require('mpilua').world") == MPI_COMM_WORLD);
  run("local mpi = require 'mpilua'\n"
      "local ranks = comm:allgather(mpi.world.rank)\n"
      "for i = 1, comm.size do assert(ranks[i] == comm.size - i) end\n"
      "assert(#comm:sort { comm.rank } == 1 and comm:create(comm:group()).rank == comm.rank)\n"
      "assert(mpi.self:allreduce(7, mpi.SUM) == 7)\n"
      "return comm.size");
  assert_int_equal(count, lua_tointeger(L, -1));
  MPI_Comm_free(&part);
  run("assert(comm:dup():allreduce(1, require('mpilua').SUM) == comm.size)");
}

static void the_handle_and_its_error_handler_stay_the_hosts(void **unused) {
  (void)unused;
  luaL_requiref(L, "mpilua", luaopen_mpilua, false);
  MPI_Comm all = first_ranks(size);
  set_comm(all);
  assert_true(handle_of("return comm") == all);
  run("require('mpilua').world:barrier(); comm:free()");
  MPI_Comm handles[] = {all, MPI_COMM_WORLD, MPI_COMM_SELF};
  for (int i = 0; i < 3; i++) {
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_get_errhandler(handles[i], &handler);
    assert_true(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
  }
  assert_int_equal(MPI_SUCCESS, MPI_Comm_free(&all));
}

static void tocomm_knows_communicators_and_nothing_else(void **unused) {
  (void)unused;
  set_comm(MPI_COMM_WORLD);
  int part_size = 0;
  MPI_Comm_size(handle_of("part = comm:split(comm.rank % 2); return part"), &part_size);
  assert_int_equal((size + 1 - rank % 2) / 2, part_size);
  assert_true(handle_of("return require('mpilua').self") == MPI_COMM_SELF);
  const char *others[] = {"part:free(); return part", "return nil", "return {}", "return io.stdout",
                          "return comm.raw"};
  for (int i = 0; i < 5; i++) assert_true(handle_of(others[i]) == MPI_COMM_NULL);
}

static void null_and_intercommunicators_are_refused(void **unused) {
  (void)unused;
  assert_refused(MPI_COMM_NULL, "the handle is MPI_COMM_NULL");
  if (size == 1 || rank > 1) return;
  MPI_Comm bridge = MPI_COMM_NULL;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &bridge);
  assert_refused(bridge, "intercommunicators are not supported");
  MPI_Comm_free(&bridge);
}

static void raw_calls_match_the_hosts_and_value_messages_do_not(void **unused) {
  (void)unused;
  set_comm(MPI_COMM_WORLD);
  run("mpi = require 'mpilua'; sent = comm:isend('a value', 0, 7)");
  if (rank > 0) {
    run("local mine = mpi.array('int64', { comm.rank })\n"
        "comm.raw:send(mine, 0, 7)\n"
        "comm.raw:allreduce(mine, mine, mpi.SUM)\n"
        "assert(mine[1] == 1000 + comm.size * (comm.size - 1) // 2)");
  } else {
    int64_t number = 0;
    for (int i = 1; i < size; i++) {
      MPI_Status status;
      MPI_Recv(&number, 1, MPI_INT64_T, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
      assert_int_equal(status.MPI_SOURCE, number);
    }
    number = 1000;
    MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    assert_int_equal(1000 + size * (size - 1) / 2, number);
    run("for _ = 1, comm.size do assert(comm:recv() == 'a value') end");
  }
  run("sent:wait()");
}

static void states_follow_one_another(void **unused) {
  for (int turn = 0; turn < 4; turn++) {
    set_comm(MPI_COMM_WORLD);
    run("local mpi = require 'mpilua'\n"
        "for _, c in ipairs { comm, mpi.world } do\n"
        "  local text = ('x'):rep(100000)\n"
        "  assert(c:sendrecv(text, { dest = (c.rank + 1) % c.size, tag = 1 }) == text)\n"
        "  assert(c:allreduce(mpi.zeros('int32', 9000):fill(1), mpi.SUM)[9000] == c.size)\n"
        "  c:irecv(mpi.ANY_SOURCE, 1)\n"
        "end");
    close_state(unused);
    open_state(unused);
  }
}

static void two_states_share_the_world(void **unused) {
  (void)unused;
  lua_State *first = L;
  set_comm(MPI_COMM_SELF);
  run("mpi = require 'mpilua'; mpi.world:isend(mpi.array('int8', { 5 }), mpi.world.rank):test()");
  open_state(unused);
  set_comm(MPI_COMM_SELF);
  run("local world = require('mpilua').world; assert(world:recv(world.rank)[1] == 5)");
  lua_close(L);
  L = first;
  run("assert(mpi.world:allreduce(mpi.array('int8', { 1 }), mpi.SUM)[1] == mpi.world.size)");
}

/* MPICH has 2,046. */
static void dropped_communicators_go_back_to_mpi(void **unused) {
  (void)unused;
  MPI_Comm self = MPI_COMM_SELF;
  offer(&self);
  run("collectgarbage('stop'); for _ = 1, 2200 do push() end");
}

/* Only on two ranks: with more ranks than cores it is slow. Rank 1 lets go late. */
static void freed_communicators_go_back_to_mpi(void **unused) {
  (void)unused;
  if (size != 2) return;
  MPI_Comm world = MPI_COMM_WORLD;
  offer(&world);
  run("local previous\n"
      "for i = 1, 2200 do\n"
      "  local comm = push()\n"
      "  if i % 100 == 0 then assert(comm:bcast(comm.rank == 0 and i) == i) end\n"
      "  if comm.rank == 1 then comm, previous = previous, comm end\n"
      "  if comm then comm:free() end\n"
      "end");
}

static void too_many_communicators_are_an_error_on_all_ranks(void **unused) {
  (void)unused;
  MPI_Comm pair = first_ranks(size == 2 ? 2 : 0);
  if (pair == MPI_COMM_NULL) return;
  MPI_Comm self = MPI_COMM_SELF;
  offer(&self);
  run("kept = {}");
  if (rank == 1) run("pcall(function() for i = 1, 3000 do kept[i] = push() end end)");
  assert_refused(pair, "too many communicators");
  run("kept = nil");
  set_comm(pair);
  run("assert(#comm:allgather(1) == 2)");
  MPI_Comm_free(&pair);
}

static void a_state_may_outlive_mpi(void **unused) {
  open_state(unused);
  set_comm(MPI_COMM_WORLD);
  run("mpi = require 'mpilua'\n"
      "part, array = comm:dup(), mpi.zeros('float64', 9000)\n"
      "requests = { comm:irecv(), part:isend(array, (comm.rank + 1) % comm.size) }");
  MPI_Finalize();
  assert_true(handle_of("return comm") == MPI_COMM_NULL);
  assert_refused(MPI_COMM_WORLD, "MPI has ended");
  run("for _, c in ipairs { comm, part, mpi.world } do\n"
      "  assert(select(2, pcall(c.barrier, c)):find('MPI has ended'))\n"
      "end\n"
      "assert(array:sum() == 0)");
  lua_close(L);
}

#define WITH_STATE(test) cmocka_unit_test_setup_teardown(test, open_state, close_state)

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_STATE(only_the_ranks_of_a_part_need_run_lua),
      WITH_STATE(the_handle_and_its_error_handler_stay_the_hosts),
      WITH_STATE(tocomm_knows_communicators_and_nothing_else),
      WITH_STATE(null_and_intercommunicators_are_refused),
      WITH_STATE(raw_calls_match_the_hosts_and_value_messages_do_not),
      WITH_STATE(states_follow_one_another),
      WITH_STATE(two_states_share_the_world),
      WITH_STATE(dropped_communicators_go_back_to_mpi),
      WITH_STATE(freed_communicators_go_back_to_mpi),
      WITH_STATE(too_many_communicators_are_an_error_on_all_ranks),
      cmocka_unit_test(a_state_may_outlive_mpi)};
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
