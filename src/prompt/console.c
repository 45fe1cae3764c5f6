/* Under a front end, rank 0 asks for each line with a frame, and the front end reads it. Both ends
 * of that exchange are here. */
#include "prompt/console.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launch/relay.h"
#include "launch/signals.h"

static int front_end = -1;
static char mark[RELAY_MARK_SIZE];

bool console_open(void) {
  const char *path = getenv(CONNECTION_VARIABLE);
  if (!path) return true;
  relay_make_mark(path, mark);
  front_end = connection_connect(path);
  return front_end >= 0;
}

void console_close(void) {
  input_close();
  if (front_end >= 0) close(front_end);
  front_end = -1;
}

static void answer_completion(const Completer *completer, const char *text) {
  Buffer lines = {0};
  completer->complete(completer->context, text, &lines);
  connection_send(front_end, FRAME_CANDIDATES, lines.data, lines.size);
  buffer_free(&lines);
}

Input console_read(const char *prompt, const Completer *completer, Buffer *line) {
  signals_take(SIGINT); /* one that came too late for its statement */
  if (front_end < 0) return input_read(prompt, completer, line);
  connection_send(front_end, FRAME_READ, prompt, strlen(prompt));
  for (;;) {
    switch (connection_receive(front_end, line)) {
    case FRAME_LINE: return INPUT_LINE;
    case FRAME_CANCELLED: return INPUT_CANCELLED;
    case FRAME_COMPLETE: answer_completion(completer, (const char *)line->data); break;
    case FRAME_INTERRUPT: break;
    default: return INPUT_ENDED;
    }
  }
}

static void ask_for_completion(void *connection, const char *text, Buffer *lines) {
  connection_send(*(int *)connection, FRAME_COMPLETE, text, strlen(text));
  connection_receive(*(int *)connection, lines);
}

void console_serve(int connection, Frame frame, const char *text) {
  static const Frame answers[] = {
      [INPUT_LINE] = FRAME_LINE, [INPUT_CANCELLED] = FRAME_CANCELLED, [INPUT_ENDED] = FRAME_ENDED};
  static Buffer line;
  if (frame == FRAME_REMEMBER) {
    input_remember(text);
  } else if (frame == FRAME_EDIT) {
    input_edit_file(text, &line);
    connection_send(connection, FRAME_LINE, line.data, line.size);
  } else {
    Input input = input_read(text, &(Completer){ask_for_completion, &connection}, &line);
    connection_send(connection, answers[input], line.data, line.size);
  }
}

void console_remember(const char *statement) {
  if (front_end >= 0)
    connection_send(front_end, FRAME_REMEMBER, statement, strlen(statement));
  else
    input_remember(statement);
}

void console_edit_file(const char *path, Buffer *complaint) {
  if (front_end < 0) {
    input_edit_file(path, complaint);
    return;
  }
  connection_send(front_end, FRAME_EDIT, path, strlen(path));
  while (connection_receive(front_end, complaint) == FRAME_INTERRUPT) continue;
}

void console_write(int descriptor, const char *text, size_t size) {
  if (front_end >= 0)
    connection_send(front_end, descriptor == STDOUT_FILENO ? FRAME_OUTPUT : FRAME_ERROR, text,
                    size);
  else
    relay_write(descriptor, text, size);
}

const char *console_mark(void) {
  return mark;
}

void console_await_marks(void) {
  if (front_end >= 0) connection_send(front_end, FRAME_MARKED, NULL, 0);
}

bool console_take_interrupt(void) {
  /* During a statement the front end says nothing else; the next read skips the frame. */
  if (front_end >= 0 && signals_poll(&front_end, 1, 0)) return true;
  if (!signals_take(SIGINT)) return false;
  if (isatty(STDIN_FILENO)) relay_write(STDERR_FILENO, "\n", 1); /* after the echoed "^C" */
  return true;
}
