/* The Unix socket between the front end, which owns the terminal, and rank 0. */
#ifndef MPILUA_LAUNCH_CONNECTION_H
#define MPILUA_LAUNCH_CONNECTION_H

#include <stdbool.h>
#include <sys/un.h>

#include "base/buffer.h"

/* The environment variable that tells rank 0 where to connect. */
#define CONNECTION_VARIABLE "MPILUA_PROMPT_SOCKET"

typedef enum {
  FRAME_CLOSED, /* never sent: the other side is gone */
  /* From rank 0. */
  FRAME_READ,       /* the prompt to show */
  FRAME_CANDIDATES, /* the answer to FRAME_COMPLETE */
  FRAME_REMEMBER,   /* a statement for the history */
  FRAME_EDIT,       /* a path; the answer is a FRAME_LINE with what went wrong */
  FRAME_MARKED,     /* every rank has marked the end of its output */
  FRAME_OUTPUT,
  FRAME_ERROR,
  /* From the front end. */
  FRAME_LINE,
  FRAME_CANCELLED,
  FRAME_ENDED,
  FRAME_COMPLETE, /* the line up to the cursor */
  FRAME_INTERRUPT,
} Frame;

/* Listens in a new folder that only this user can enter. On failure, these two report why and
 * return -1. */
int connection_listen(struct sockaddr_un *address);
int connection_connect(const char *path);
/* Removes the socket and its folder. */
void connection_remove(const struct sockaddr_un *address);

/* A failure shows as FRAME_CLOSED at the next receive. */
void connection_send(int connection, Frame frame, const void *data, size_t size);
/* Replaces the contents of `text`, and keeps a terminating zero after them. */
Frame connection_receive(int connection, Buffer *text);

#endif
