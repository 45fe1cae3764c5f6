#include "prompt/input.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "launch/relay.h"
#include "launch/signals.h"

static bool is_open;
static bool editing;

void input_close(void) {
  if (editing) editor_close();
  editing = false;
}

/* Through stdio, whose buffer io.read shares. */
static Input read_plainly(Buffer *line) {
  for (;;) {
    if (signals_take(SIGINT)) return INPUT_CANCELLED;
    if (signals_take(SIGCHLD)) return INPUT_ENDED;
    clearerr(stdin);
    int byte = getchar();
    if (byte == '\n') return INPUT_LINE;
    if (byte != EOF) {
      if (!buffer_append(line, &(char){(char)byte}, 1)) return INPUT_ENDED;
    } else if (feof(stdin) || errno != EINTR) {
      return line->size > 0 ? INPUT_LINE : INPUT_ENDED;
    }
  }
}

Input input_read(const char *prompt, const Completer *completer, Buffer *line) {
  if (!is_open) editing = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && editor_open();
  is_open = true;
  line->size = 0;
  if (!editing) relay_write(STDOUT_FILENO, prompt, strlen(prompt));
  Input input = editing ? editor_read(prompt, completer, line) : read_plainly(line);
  if (input != INPUT_LINE) relay_write(STDOUT_FILENO, "\n", 1);
  return input;
}
