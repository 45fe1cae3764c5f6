/* One loop relays the job's output, serves rank 0's requests, and turns Ctrl-C into a frame. */
#include "launch/front_end.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "launch/job.h"
#include "launch/processes.h"
#include "launch/relay.h"
#include "launch/signals.h"
#include "launch/supervisor.h"

enum { STREAMS = 2 };
/* What a poll found, after a bit for each stream. */
enum { READY_CONNECTION = 1 << STREAMS, READY_ENDED = 2 << STREAMS };

/* A mark is lost if the launcher cuts it in two, or a rank has redirected its output. */
static const double MARK_PATIENCE = 3;
/* Pressing Ctrl-C again sooner than this is impatience, and no sign that the ranks are stuck. */
static const double INTERRUPT_PATIENCE = 1;

typedef struct {
  int ranks;
  FrameHandler handler;
  Supervisor supervisor;
  int listener;   /* until rank 0 connects */
  int connection; /* from then until it leaves */
  Relay streams[STREAMS];
  char mark[RELAY_MARK_SIZE];
  int interrupts; /* of the statement that is running */
  double interrupted_at;
  Buffer text;
} FrontEnd;

static int job_link = -1;

int front_end_link(void) {
  return job_link;
}

/* Relays what output there is, or comes within that time. */
static unsigned relay_output(FrontEnd *front, int connection, int milliseconds) {
  int watched[] = {front->streams[0].from, front->streams[1].from, connection,
                   front->supervisor.link};
  unsigned ready = signals_poll(watched, STREAMS + 2, milliseconds);
  for (int i = 0; i < STREAMS; i++)
    if (ready & 1U << i) relay_read(&front->streams[i]);
  return ready;
}

static void end_line(Relay *stream) {
  if (stream->mid_line) relay_write(stream->to, "\n", 1);
  stream->mid_line = false;
}

static void await_marks(FrontEnd *front) {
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

static void serve_frame(FrontEnd *front) {
  Buffer *text = &front->text;
  Frame frame = connection_receive(front->connection, text);
  switch (frame) {
  case FRAME_MARKED: await_marks(front); break;
  case FRAME_OUTPUT: relay_write(STDOUT_FILENO, text->data, text->size); break;
  case FRAME_ERROR: relay_write(STDERR_FILENO, text->data, text->size); break;
  case FRAME_CLOSED:
    close(front->connection);
    front->connection = -1;
    break;
  default:
    front->interrupts = 0;
    front->handler(front->connection, frame, (const char *)text->data);
  }
}

static void accept_rank(FrontEnd *front) {
  front->connection = accept4(front->listener, NULL, NULL, SOCK_CLOEXEC);
  if (front->connection < 0) return;
  close(front->listener);
  front->listener = -1;
}

/* False if the job is to end instead: before or after the prompt, or at the third attempt. */
static bool interrupt(FrontEnd *front) {
  front->streams[0].mid_line |= isatty(STDOUT_FILENO); /* the terminal has echoed "^C" */
  if (front->connection < 0 || front->interrupts == 2) return false;
  if (front->interrupts == 0) {
    connection_send(front->connection, FRAME_INTERRUPT, NULL, 0);
    front->interrupted_at = clock_seconds();
    front->interrupts = 1;
  } else if (clock_seconds() - front->interrupted_at > INTERRUPT_PATIENCE) {
    end_line(&front->streams[0]);
    fputs("A rank is in a call that cannot be interrupted. Ctrl-C once more ends all ranks.\n",
          stderr);
    front->interrupts = 2;
  }
  processes_interrupt_programs(front->supervisor.process);
  return true;
}

/* True if the job ended by itself. */
static bool serve(FrontEnd *front) {
  for (;;) {
    if (signals_take(SIGINT) && !interrupt(front)) return false;
    bool connected = front->listener < 0;
    unsigned ready = relay_output(front, connected ? front->connection : front->listener, -1);
    if (ready == READY_ENDED) return true;
    if (ready & READY_CONNECTION) (connected ? serve_frame : accept_rank)(front);
  }
}

int front_end_run(const Launch *launch, FrameHandler handler) {
  struct sockaddr_un address;
  FrontEnd front = {.ranks = launch->ranks,
                    .handler = handler,
                    .listener = connection_listen(&address),
                    .connection = -1};
  if (front.listener < 0) return 1;
  setenv(CONNECTION_VARIABLE, address.sun_path, 1);
  if (!supervisor_start(&front.supervisor, launch, &address)) return 1;
  relay_make_mark(address.sun_path, front.mark);
  front.streams[0] = (Relay){front.supervisor.output, STDOUT_FILENO, .mark = front.mark};
  front.streams[1] = (Relay){front.supervisor.errors, STDERR_FILENO, .mark = front.mark};
  signals_catch(SIGINT, true);
  job_link = front.supervisor.link;
  bool ended = serve(&front);
  job_link = -1;
  if (!ended) end_line(&front.streams[0]);
  int status = supervisor_finish(&front.supervisor);
  signals_release();
  for (int i = 0; i < STREAMS; i++) buffer_free(&front.streams[i].held);
  buffer_free(&front.text);
  return ended ? status : STATUS_INTERRUPTED;
}
