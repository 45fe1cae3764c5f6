#include "prompt/front.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "prompt/channel.h"
#include "prompt/guardian.h"
#include "prompt/input.h"
#include "prompt/processes.h"
#include "prompt/relay.h"
#include "prompt/signals.h"

enum { STREAMS = 2, STATUS_INTERRUPTED = 130 };
/* What a poll found, after a bit for each stream. */
enum { READY_CHANNEL = 1 << STREAMS, READY_ENDED = 2 << STREAMS };

/* A mark is lost if the launcher cuts it in two, or a rank has redirected its output. */
static const double MARK_PATIENCE = 3;
/* Pressing Ctrl-C again sooner than this is impatience, and no sign that the ranks are stuck. */
static const double INTERRUPT_PATIENCE = 1;

typedef struct {
  int ranks;
  Guardian guardian;
  int listener; /* until rank 0 connects */
  int channel;  /* from then until it leaves */
  Relay streams[STREAMS];
  char mark[RELAY_MARK_SIZE];
  int interrupts; /* of the statement that is running */
  double interrupted_at;
  Buffer text;
  Buffer line;
} Front;

/* Relays what output there is, or comes within that time. */
static unsigned relay_output(Front *front, int channel, int milliseconds) {
  int watched[] = {front->streams[0].from, front->streams[1].from, channel,
                   front->guardian.lifeline};
  unsigned ready = signals_poll(watched, STREAMS + 2, milliseconds);
  for (int i = 0; i < STREAMS; i++)
    if (ready & 1U << i) relay_read(&front->streams[i]);
  return ready;
}

static void end_line(Relay *stream) {
  if (stream->mid_line) relay_write(stream->to, "\n", 1);
  stream->mid_line = false;
}

static void await_marks(Front *front) {
  double deadline = clock_seconds() + MARK_PATIENCE;
  for (int i = 0; i < STREAMS; i++) {
    while (front->streams[i].marks < front->ranks && clock_seconds() < deadline) {
      unsigned ready = relay_output(front, -1, 100);
      if (ready == READY_ENDED) break;
      if (ready) deadline = clock_seconds() + MARK_PATIENCE;
    }
  }
  for (int i = 0; i < STREAMS; i++) {
    front->streams[i].marks = 0;
    end_line(&front->streams[i]);
  }
}

static void complete(void *context, const char *text, Buffer *lines) {
  const Front *front = context;
  channel_send(front->channel, FRAME_COMPLETE, text, strlen(text));
  channel_receive(front->channel, lines);
}

static void read_line(Front *front, const char *prompt) {
  static const Frame answers[] = {
      [INPUT_LINE] = FRAME_LINE, [INPUT_CANCELLED] = FRAME_CANCELLED, [INPUT_ENDED] = FRAME_ENDED};
  front->interrupts = 0;
  Input input = input_read(prompt, &(Completer){complete, front}, &front->line);
  channel_send(front->channel, answers[input], front->line.data, front->line.size);
}

static void obey(Front *front) {
  Buffer *text = &front->text;
  switch (channel_receive(front->channel, text)) {
  case FRAME_READ: read_line(front, (const char *)text->data); break;
  case FRAME_MARKED: await_marks(front); break;
  case FRAME_OUTPUT: relay_write(STDOUT_FILENO, text->data, text->size); break;
  case FRAME_ERROR: relay_write(STDERR_FILENO, text->data, text->size); break;
  default: close(front->channel); front->channel = -1;
  }
}

static void accept_rank(Front *front) {
  front->channel = accept4(front->listener, NULL, NULL, SOCK_CLOEXEC);
  if (front->channel < 0) return;
  close(front->listener);
  front->listener = -1;
}

/* False if the job is to end instead: before or after the prompt, or at the third attempt. */
static bool interrupt(Front *front) {
  front->streams[0].mid_line |= isatty(STDOUT_FILENO); /* the terminal has echoed "^C" */
  if (front->channel < 0 || front->interrupts == 2) return false;
  if (front->interrupts == 0) {
    channel_send(front->channel, FRAME_INTERRUPT, NULL, 0);
    front->interrupted_at = clock_seconds();
    front->interrupts = 1;
  } else if (clock_seconds() - front->interrupted_at > INTERRUPT_PATIENCE) {
    end_line(&front->streams[0]);
    fputs("A rank is in a call that cannot be interrupted. Ctrl-C once more ends all ranks.\n",
          stderr);
    front->interrupts = 2;
  }
  processes_interrupt_programs(front->guardian.process);
  return true;
}

/* True if the job ended by itself. */
static bool serve(Front *front) {
  for (;;) {
    if (signals_take(SIGINT) && !interrupt(front)) return false;
    bool connected = front->listener < 0;
    unsigned ready = relay_output(front, connected ? front->channel : front->listener, -1);
    if (ready == READY_ENDED) return true;
    if (ready & READY_CHANNEL) (connected ? obey : accept_rank)(front);
  }
}

int front_run(const Launch *launch) {
  struct sockaddr_un address;
  Front front = {.ranks = launch->ranks, .listener = channel_listen(&address), .channel = -1};
  if (front.listener < 0) return 1;
  setenv(CHANNEL_VARIABLE, address.sun_path, 1);
  if (!guardian_start(&front.guardian, launch, &address)) return 1;
  relay_make_mark(address.sun_path, front.mark);
  front.streams[0] = (Relay){front.guardian.output, STDOUT_FILENO, .mark = front.mark};
  front.streams[1] = (Relay){front.guardian.errors, STDERR_FILENO, .mark = front.mark};
  signals_catch(SIGINT, true);
  signals_catch(SIGCHLD, true);
  input_open();
  bool ended = serve(&front);
  if (!ended) end_line(&front.streams[0]);
  input_close();
  int status = guardian_finish(&front.guardian);
  signals_release();
  for (int i = 0; i < STREAMS; i++) buffer_free(&front.streams[i].held);
  buffer_free(&front.text);
  buffer_free(&front.line);
  return ended ? status : STATUS_INTERRUPTED;
}
