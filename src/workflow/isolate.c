#include "workflow/isolate.h"

#include <errno.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <math.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "workflow/keeper.h"
#include "workflow/object.h"
#include "workflow/task_watch.h"

#define METATABLE "mpilua.Isolate"

enum { PREFIX = sizeof(uint64_t), USUAL_BYTES = 1 << 16 };

typedef struct {
  Keeper keeper; /* none in the child */
  int socket;    /* -1 unless started */
  bool is_cut;   /* the other side has closed the socket */
  uint64_t length;
  const char *outgoing; /* NULL once it has gone; the user value keeps it */
  size_t sent;          /* the prefix included */
  Buffer incoming;
} Isolate;

static Isolate *check_started(lua_State *L) {
  Isolate *isolate = luaL_checkudata(L, 1, METATABLE);
  luaL_argcheck(L, isolate->socket >= 0, 1, "not started");
  return isolate;
}

static void note_failure(Isolate *isolate) {
  if (errno != EAGAIN && errno != EINTR) isolate->is_cut = true;
}

static void send_some(lua_State *L, Isolate *isolate) {
  size_t of_prefix = isolate->sent < PREFIX ? isolate->sent : PREFIX;
  size_t of_text = isolate->sent - of_prefix;
  struct iovec parts[] = {{(char *)&isolate->length + of_prefix, PREFIX - of_prefix},
                          {(char *)isolate->outgoing + of_text, isolate->length - of_text}};
  struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
  ssize_t count = sendmsg(isolate->socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count < 0) note_failure(isolate);
  if (count < 0 || (isolate->sent += (size_t)count) < PREFIX + isolate->length) return;
  isolate->outgoing = NULL;
  lua_pushnil(L);
  lua_setiuservalue(L, 1, 1);
}

/* How many bytes of the incoming string and its prefix are still to come, as far as is known. */
static size_t missing(const Buffer *incoming) {
  if (incoming->size < PREFIX) return USUAL_BYTES - incoming->size;
  uint64_t length = 0;
  memcpy(&length, incoming->data, PREFIX);
  return PREFIX + length - incoming->size;
}

/* Pushes the string once it is whole. */
static bool receive_some(lua_State *L, Isolate *isolate) {
  Buffer *incoming = &isolate->incoming;
  size_t wanted = missing(incoming);
  if (!buffer_reserve(incoming, wanted)) luaL_error(L, "not enough memory");
  ssize_t count = recv(isolate->socket, incoming->data + incoming->size, wanted, MSG_DONTWAIT);
  if (count == 0) isolate->is_cut = true;
  if (count < 0) note_failure(isolate);
  if (count <= 0) return false;
  incoming->size += (size_t)count;
  if (missing(incoming) > 0) return false;
  lua_pushlstring(L, (const char *)incoming->data + PREFIX, incoming->size - PREFIX);
  if (incoming->size > USUAL_BYTES) buffer_free(incoming);
  incoming->size = 0;
  return true;
}

/* isolate:send(string): `wait` sends what does not go at once */
static int isolate_send(lua_State *L) {
  Isolate *isolate = check_started(L);
  size_t length = 0;
  isolate->outgoing = luaL_checklstring(L, 2, &length);
  isolate->length = length;
  isolate->sent = 0;
  lua_settop(L, 2);
  lua_setiuservalue(L, 1, 1);
  /* What a finished task has written must not be lost when a later one crashes. */
  if (!isolate->keeper.record) fflush(NULL);
  send_some(L, isolate);
  return 0;
}

/* isolate:wait(seconds) -> the other side's string; or false, perhaps early, if it has not come; or
 * nil, status, signal if the child has ended */
static int isolate_wait(lua_State *L) {
  Isolate *isolate = check_started(L);
  const KeeperRecord *record = isolate->keeper.record;
  if (!record && isolate->is_cut) _exit(EXIT_FAILURE);
  struct timespec patience = {.tv_nsec = (long)(1e9 * fmin(fmax(luaL_checknumber(L, 2), 0), 0.1))};
  struct pollfd events[] = {{.fd = isolate->is_cut ? -1 : isolate->socket,
                             .events = isolate->outgoing ? POLLOUT : POLLIN},
                            {.fd = record ? isolate->keeper.notice : -1, .events = POLLIN}};
  ppoll(events, 2, &patience, NULL);
  if (events[0].revents && isolate->outgoing) {
    send_some(L, isolate);
  } else if (events[0].revents) {
    if (receive_some(L, isolate)) return 1;
  } else if (record && events[1].revents) {
    if (*record->complaint) luaL_error(L, "cannot start a process: %s", record->complaint);
    lua_pushnil(L);
    return 1 + keeper_push_ending(L, &isolate->keeper);
  }
  lua_pushboolean(L, false);
  return 1;
}

/* isolate:is_alive() -> whether there is a child to send to */
static int isolate_is_alive(lua_State *L) {
  const Isolate *isolate = luaL_checkudata(L, 1, METATABLE);
  lua_pushboolean(L, isolate->keeper.record && !isolate->keeper.record->has_ended);
  return 1;
}

static int isolate_close(lua_State *L) {
  Isolate *isolate = luaL_checkudata(L, 1, METATABLE);
  keeper_stop(&isolate->keeper);
  if (isolate->socket >= 0) close(isolate->socket);
  buffer_free(&isolate->incoming);
  *isolate = (Isolate){.socket = -1};
  return 0;
}

/* Pipes and sockets are conversations of the rank's, MPI's among them. Their numbers stay taken, by
 * something that can be neither read nor written, since files of Lua's may still hold them. */
static void cut_off(int descriptor, int spared) {
  struct stat file;
  if (descriptor == spared || fstat(descriptor, &file) != 0) return;
  if (!S_ISFIFO(file.st_mode) && !S_ISSOCK(file.st_mode)) return;
  int nothing = open("/", O_PATH);
  if (nothing < 0) return;
  dup3(nothing, descriptor, O_CLOEXEC);
  close(nothing);
}

/* As the latest exit handler it runs first, and keeps those of MPI from running. */
static void leave(int status, void *unused) {
  (void)unused;
  fflush(NULL);
  _exit(status);
}

static _Noreturn void serve(lua_State *L, Isolate *isolate, int socket) {
  task_watch_set_isolated();
  on_exit(leave, NULL);
  keeper_each_descriptor(cut_off, socket);
  *isolate = (Isolate){.socket = socket};
  lua_pushvalue(L, 1);
  if (lua_pcall(L, 1, 0, 0) != LUA_OK && lua_isstring(L, -1))
    fprintf(stderr, "mpilua: %s\n", lua_tostring(L, -1));
  exit(EXIT_FAILURE);
}

/* isolate:start(f): ends any earlier child, and starts one that runs f(isolate) */
static int isolate_start(lua_State *L) {
  Isolate *isolate = luaL_checkudata(L, 1, METATABLE);
  lua_settop(L, 2);
  isolate_close(L);
  /* Otherwise both processes would run the finalizers of garbage, and write what is buffered. */
  lua_gc(L, LUA_GCCOLLECT);
  fflush(NULL);
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    luaL_error(L, "cannot start a process: %s", strerror(errno));
  int side = keeper_fork(&isolate->keeper, INFINITY);
  int error = errno;
  if (side == 0) serve(L, isolate, ends[1]);
  close(ends[1]);
  isolate->socket = ends[0];
  if (side < 0) luaL_error(L, "cannot start a process: %s", strerror(error));
  return 0;
}

/* isolate() -> isolate, not yet started */
static int isolate_new(lua_State *L) {
  Isolate *isolate = lua_newuserdatauv(L, sizeof *isolate, 1);
  *isolate = (Isolate){.socket = -1};
  luaL_setmetatable(L, METATABLE);
  return 1;
}

void isolate_open(lua_State *L) {
  static const luaL_Reg methods[] = {{"start", isolate_start},
                                     {"is_alive", isolate_is_alive},
                                     {"send", isolate_send},
                                     {"wait", isolate_wait},
                                     {NULL, NULL}};
  object_define(L, METATABLE, methods, isolate_close);
  lua_pushcfunction(L, isolate_new);
  lua_setfield(L, -2, "isolate");
}
