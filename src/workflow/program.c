#include "workflow/program.h"

#include <errno.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "workflow/keeper.h"
#include "workflow/object.h"

#define METATABLE "mpilua.Program"

enum { STREAMS = 3 };

typedef struct {
  Keeper keeper;
  double start;
  int theirs[STREAMS]; /* what becomes the program's stream, unless that is a path; or -1 */
  int ours[STREAMS];   /* the other end of an output's pipe, or -1 */
  Buffer output[STREAMS];
} Program;

/* The strings belong to the arguments of `start`. */
typedef struct {
  const char **words;
  const char **variables; /* "NAME=value" to set, or "NAME" to unset */
  const char *folder;
  const char *paths[STREAMS];
} Command;

static void close_once(int *descriptor) {
  if (*descriptor >= 0) close(*descriptor);
  *descriptor = -1;
}

/* The functions from here to `execute` run in the child. */
static _Noreturn void complain(const Program *program, const char *what, const char *path,
                               const char *why) {
  KeeperRecord *record = program->keeper.record;
  snprintf(record->complaint, sizeof record->complaint, "%s%.300s%s%s", what, path,
           *path ? ": " : "", why);
  _exit(EXIT_FAILURE);
}

static bool is_same_file(int one, int other) {
  struct stat a, b;
  return fstat(one, &a) == 0 && fstat(other, &b) == 0 && S_ISREG(a.st_mode) &&
         a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Here and not in the rank, since opening a named pipe can block. */
static void connect_streams(Program *program, const Command *command) {
  int *streams = program->theirs;
  for (int i = 0; i < STREAMS; i++) {
    const char *path = command->paths[i];
    if (!path) continue;
    streams[i] = open(path, i == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT, 0666);
    if (streams[i] < 0) complain(program, "cannot open ", path, strerror(errno));
    if (i != STDIN_FILENO && is_same_file(streams[i], streams[STDIN_FILENO]))
      complain(program, "cannot write ", path, "it is also the input");
  }
  if (is_same_file(streams[STDOUT_FILENO], streams[STDERR_FILENO]))
    streams[STDERR_FILENO] = streams[STDOUT_FILENO];
  /* A rank that has closed one of its own streams may have that number among these. */
  for (int i = 0; i < STREAMS; i++) streams[i] = fcntl(streams[i], F_DUPFD, STREAMS);
  for (int i = 0; i < STREAMS; i++) {
    if (dup2(streams[i], i) < 0) complain(program, "", "", strerror(EMFILE));
    if (i != STDIN_FILENO && command->paths[i] && ftruncate(i, 0) != 0 && errno != EINVAL)
      complain(program, "cannot write ", command->paths[i], strerror(errno));
  }
}

static void close_descriptor(int descriptor, int unused) {
  (void)unused;
  close(descriptor);
}

static _Noreturn void execute(Program *program, const Command *command) {
  connect_streams(program, command);
  keeper_each_descriptor(close_descriptor, -1);
  if (command->folder) {
    if (chdir(command->folder) != 0)
      complain(program, "cannot enter ", command->folder, strerror(errno));
    const char *folder = getcwd(NULL, 0);
    if (folder) setenv("PWD", folder, true);
  }
  for (const char **variable = command->variables; *variable; variable++) putenv((char *)*variable);
  signal(SIGPIPE, SIG_DFL);
  execvp(command->words[0], (char **)command->words);
  complain(program, "", "", strerror(errno));
}

/* Pushes the memory of the result. */
static const char **read_list(lua_State *L, int list) {
  luaL_checktype(L, list, LUA_TTABLE);
  size_t count = lua_rawlen(L, list);
  const char **strings = lua_newuserdatauv(L, (count + 1) * sizeof *strings, 0);
  for (size_t i = 0; i < count; i++) {
    luaL_argcheck(L, lua_rawgeti(L, list, (lua_Integer)i + 1) == LUA_TSTRING, list, "not strings");
    strings[i] = lua_tostring(L, -1);
    lua_pop(L, 1);
  }
  strings[count] = NULL;
  return strings;
}

static bool make_input(Program *program, const char *bytes, size_t size) {
  int file = program->theirs[STDIN_FILENO] = memfd_create("input", MFD_CLOEXEC);
  for (size_t done = 0; file >= 0 && done < size;) {
    ssize_t count = TEMP_FAILURE_RETRY(pwrite(file, bytes + done, size - done, (off_t)done));
    if (count < 0) return false;
    done += (size_t)count;
  }
  return file >= 0;
}

static bool make_pipe(Program *program, int stream) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return false;
  program->ours[stream] = ends[0];
  program->theirs[stream] = ends[1];
  return true;
}

enum { SELF = 1, WORDS, VARIABLES, FOLDER, SECONDS, INPUT, PATHS };

/* program:start(words, variables, folder, seconds, input, stdin, stdout, stderr) -> true, or nil
 * and a message. All from `folder` on may be nil. */
static int program_start(lua_State *L) {
  Program *program = luaL_checkudata(L, SELF, METATABLE);
  lua_settop(L, PATHS + STREAMS - 1);
  Command command = {.folder = luaL_optstring(L, FOLDER, NULL)};
  command.words = read_list(L, WORDS);
  if (!command.words[0]) return luaL_argerror(L, WORDS, "empty");
  command.variables = read_list(L, VARIABLES);
  double seconds = luaL_optnumber(L, SECONDS, INFINITY);
  size_t size = 0;
  const char *input = luaL_optlstring(L, INPUT, "", &size);
  for (int i = 0; i < STREAMS; i++) {
    command.paths[i] = luaL_optstring(L, PATHS + i, NULL);
    if (command.paths[i]) continue;
    if (!(i == STDIN_FILENO ? make_input(program, input, size) : make_pipe(program, i)))
      return luaL_fileresult(L, false, NULL);
  }
  program->start = clock_seconds();
  int side = keeper_fork(&program->keeper, seconds);
  if (side == 0) execute(program, &command);
  if (side < 0) return luaL_fileresult(L, false, NULL);
  for (int i = 0; i < STREAMS; i++) close_once(&program->theirs[i]);
  return luaL_fileresult(L, true, NULL);
}

/* Takes what the pipe holds now, and so never waits. False if that is nothing. */
static bool take_output(lua_State *L, Program *program, int stream) {
  int waiting = 0;
  if (program->ours[stream] < 0 || ioctl(program->ours[stream], FIONREAD, &waiting) != 0 ||
      waiting == 0)
    return false;
  Buffer *output = &program->output[stream];
  if (!buffer_reserve(output, (size_t)waiting))
    luaL_error(L, "not enough memory for the program's output; send it to a file");
  ssize_t count = read(program->ours[stream], output->data + output->size, (size_t)waiting);
  if (count > 0) output->size += (size_t)count;
  return true;
}

static int push_result(lua_State *L, Program *program) {
  const char *complaint = program->keeper.record->complaint;
  if (*complaint) {
    lua_pushnil(L);
    lua_pushstring(L, complaint);
    return 2;
  }
  int count = keeper_push_ending(L, &program->keeper);
  lua_pushnumber(L, clock_seconds() - program->start);
  keeper_release(&program->keeper);
  for (int i = STDOUT_FILENO; i < STREAMS; i++) {
    take_output(L, program, i);
    lua_pushlstring(L, (const char *)program->output[i].data, program->output[i].size);
    buffer_free(&program->output[i]);
  }
  return count + STREAMS;
}

/* program:wait() -> status, signal, timed_out, seconds, stdout, stderr; or nil and why it could not
 * start; or false, at least ten times a second, while it runs */
static int program_wait(lua_State *L) {
  Program *program = luaL_checkudata(L, SELF, METATABLE);
  if (!program->keeper.record) return luaL_argerror(L, SELF, "not running");
  struct pollfd events[STREAMS] = {{.fd = program->keeper.notice, .events = POLLIN}};
  for (int i = STDOUT_FILENO; i < STREAMS; i++)
    events[i] = (struct pollfd){.fd = program->ours[i], .events = POLLIN};
  poll(events, STREAMS, 100);
  if (events[0].revents) return push_result(L, program);
  for (int i = STDOUT_FILENO; i < STREAMS; i++)
    if (events[i].revents && !take_output(L, program, i)) close_once(&program->ours[i]);
  lua_pushboolean(L, false);
  return 1;
}

static int program_close(lua_State *L) {
  Program *program = luaL_checkudata(L, SELF, METATABLE);
  keeper_stop(&program->keeper);
  for (int i = 0; i < STREAMS; i++) {
    close_once(&program->theirs[i]);
    close_once(&program->ours[i]);
    buffer_free(&program->output[i]);
  }
  return 0;
}

/* program() -> program, not yet started */
static int program_new(lua_State *L) {
  Program *program = lua_newuserdatauv(L, sizeof *program, 0);
  *program = (Program){.theirs = {-1, -1, -1}, .ours = {-1, -1, -1}};
  luaL_setmetatable(L, METATABLE);
  return 1;
}

/* signal_text(11) -> "signal 11 (Segmentation fault)" */
static int signal_text(lua_State *L) {
  int number = (int)luaL_checkinteger(L, 1);
  lua_pushfstring(L, "signal %d (%s)", number, strsignal(number));
  return 1;
}

void program_open(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"start", program_start}, {"wait", program_wait}, {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"program", program_new}, {"signal_text", signal_text}, {NULL, NULL}};
  object_define(L, METATABLE, methods, program_close);
  luaL_setfuncs(L, functions, 0);
}
