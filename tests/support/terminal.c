/* Runs a shell command on a pseudo-terminal, on behalf of terminal.lua.
 *
 * It prints the command's process id, and then obeys lines on its standard input:
 *   "type N"  the next N bytes are keys to press
 *   "read"    answers "N" and that many bytes of the screen's input, after a short wait for some;
 *             or "exit STATUS" once there are no more and the command has ended
 * At the end of the input it kills the command. */
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"

static Buffer screen;

static void collect(int terminal) {
  char bytes[4096];
  ssize_t count = 0;
  if (poll(&(struct pollfd){.fd = terminal, .events = POLLIN}, 1, 20) > 0)
    count = read(terminal, bytes, sizeof bytes);
  if (count > 0) buffer_append(&screen, bytes, (size_t)count);
}

/* The command may have to get rid of its output before it takes more keys. */
static void type(int terminal, size_t size) {
  char *keys = malloc(size);
  size = keys ? fread(keys, 1, size, stdin) : 0;
  for (size_t done = 0, attempts = 0; done < size && attempts < 10000; attempts++) {
    ssize_t count = write(terminal, keys + done, size - done);
    if (count > 0) done += (size_t)count;
    if (done < size) collect(terminal);
  }
  free(keys);
}

static void answer(int terminal, pid_t command) {
  /* Left unreaped, so that its id stays ours. */
  siginfo_t ending = {0};
  waitid(P_PID, (id_t)command, &ending, WEXITED | WNOHANG | WNOWAIT);
  collect(terminal);
  if (screen.size == 0 && ending.si_pid != 0) {
    printf("exit %d\n", ending.si_status + (ending.si_code == CLD_EXITED ? 0 : 128));
    return;
  }
  printf("%zu\n", screen.size);
  if (screen.size > 0) fwrite(screen.data, 1, screen.size, stdout);
  screen.size = 0;
}

int main(int count, char **words) {
  if (count != 2) return 2;
  int terminal = -1;
  pid_t command = forkpty(&terminal, NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = 200});
  if (command < 0) return 1;
  if (command == 0) {
    /* A background job or nohup would pass these on as ignored. */
    signal(SIGINT, SIG_DFL);
    signal(SIGHUP, SIG_DFL);
    execl("/bin/sh", "sh", "-c", words[1], (char *)NULL);
    _exit(127);
  }
  fcntl(terminal, F_SETFL, O_NONBLOCK);
  printf("%d\n", (int)command);
  char line[64];
  while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
    if (strncmp(line, "type ", strlen("type ")) == 0)
      type(terminal, strtoul(line + strlen("type "), NULL, 10));
    else
      answer(terminal, command);
  }
  kill(command, SIGKILL);
  waitpid(command, NULL, 0);
  return 0;
}
