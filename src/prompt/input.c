/* A terminal goes to the line editor; anything else is read plainly. */
#include "prompt/input.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/relay.h"
#include "launch/signals.h"
#include "prompt/keys.h"

static bool is_open;
static bool editing;

void input_close(void) {
  if (editing) editor_close();
  editing = false;
}

static Input read_plainly(Buffer *line) {
  for (;;) {
    int key = keys_next();
    if (key == '\n') return INPUT_LINE;
    if (key == KEY_CANCELLED) return INPUT_CANCELLED;
    if (key == KEY_LOST) return INPUT_ENDED;
    if (key == KEY_ENDED) return line->size > 0 ? INPUT_LINE : INPUT_ENDED;
    if (key != KEY_NONE && !buffer_append(line, &(char){(char)key}, 1)) return INPUT_ENDED;
  }
}

static bool open_editor(void) {
  const char *cause = editor_open();
  if (cause)
    fprintf(stderr, "mpilua: line editing, completion and history need libedit: %s\n", cause);
  return !cause;
}

Input input_read(const char *prompt, const Completer *completer, Buffer *line) {
  if (!is_open) editing = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && open_editor();
  is_open = true;
  line->size = 0;
  if (!editing) relay_write(STDOUT_FILENO, prompt, strlen(prompt));
  Input input = editing ? editor_read(prompt, completer, line) : read_plainly(line);
  if (input != INPUT_LINE) relay_write(STDOUT_FILENO, "\n", 1);
  return input;
}

void input_remember(const char *statement) {
  if (editing) editor_remember(statement);
}

static const char *choose_editor(void) {
  static const char *const variables[] = {"EDITOR", "VISUAL"};
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
    const char *editor = getenv(variables[i]);
    if (editor && *editor) return editor;
  }
  return "vi";
}

/* The variable is a command that may have options, while the path is never read by the shell. An
 * editor must not take piped statements for keys. */
static int run_editor(const char *editor, const char *path) {
  Buffer command = {0};
  if (!buffer_format(&command, "%s \"$1\"%s", editor, isatty(STDIN_FILENO) ? "" : " </dev/null"))
    return -1;
  char *words[] = {"sh", "-c", (char *)command.data, "sh", (char *)path, NULL};
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, "/bin/sh", NULL, NULL, words, environ) == 0)
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  buffer_free(&command);
  return status;
}

void input_edit_file(const char *path, Buffer *complaint) {
  const char *editor = choose_editor();
  complaint->size = 0;
  if (run_editor(editor, path) != 0)
    buffer_format(complaint, "the editor '%s' failed, so nothing was run; EDITOR names it", editor);
  signals_take(SIGINT); /* it was the editor's */
}
