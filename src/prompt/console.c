#include "prompt/console.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "prompt/channel.h"
#include "prompt/relay.h"
#include "prompt/signals.h"

static int front = -1;
static char mark[RELAY_MARK_SIZE];

bool console_open(void) {
  const char *path = getenv(CHANNEL_VARIABLE);
  if (!path) {
    input_open();
    return true;
  }
  relay_make_mark(path, mark);
  front = channel_connect(path);
  return front >= 0;
}

void console_close(void) {
  input_close();
  if (front >= 0) close(front);
  front = -1;
}

static void answer_completion(const Completer *completer, const char *text) {
  Buffer lines = {0};
  completer->complete(completer->context, text, &lines);
  channel_send(front, FRAME_CANDIDATES, lines.data, lines.size);
  buffer_free(&lines);
}

Input console_read(const char *prompt, const Completer *completer, Buffer *line) {
  signals_take(SIGINT); /* one that came too late for its statement */
  if (front < 0) return input_read(prompt, completer, line);
  channel_send(front, FRAME_READ, prompt, strlen(prompt));
  for (;;) {
    switch (channel_receive(front, line)) {
    case FRAME_LINE: return INPUT_LINE;
    case FRAME_CANCELLED: return INPUT_CANCELLED;
    case FRAME_COMPLETE: answer_completion(completer, (const char *)line->data); break;
    case FRAME_INTERRUPT: break;
    default: return INPUT_ENDED;
    }
  }
}

void console_write(int descriptor, const char *text, size_t size) {
  if (front >= 0)
    channel_send(front, descriptor == STDOUT_FILENO ? FRAME_OUTPUT : FRAME_ERROR, text, size);
  else
    relay_write(descriptor, text, size);
}

const char *console_mark(void) {
  return mark;
}

void console_await_marks(void) {
  if (front >= 0) channel_send(front, FRAME_MARKED, NULL, 0);
}

bool console_take_interrupt(void) {
  /* During a statement the front end says nothing else; the next read skips the frame. */
  if (front >= 0 && signals_poll(&front, 1, 0)) return true;
  if (!signals_take(SIGINT)) return false;
  if (isatty(STDIN_FILENO)) relay_write(STDERR_FILENO, "\n", 1); /* after the echoed "^C" */
  return true;
}
