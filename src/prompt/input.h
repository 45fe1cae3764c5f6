/* Lines from this process's standard input, edited if it is a terminal. */
#ifndef MPILUA_PROMPT_INPUT_H
#define MPILUA_PROMPT_INPUT_H

#include "base/buffer.h"

typedef enum {
  INPUT_LINE,
  INPUT_CANCELLED, /* by Ctrl-C */
  INPUT_ENDED,     /* also by SIGCHLD, where that is caught */
} Input;

typedef struct {
  /* Given the line up to the cursor, fills `lines`, each ended by '\n': first the end of that text
   * which is being completed, then the candidates for it, sorted. */
  void (*complete)(void *context, const char *text, Buffer *lines);
  void *context;
} Completer;

/* SIGINT must be caught, by signals_catch. */
void input_open(void);
void input_close(void);

/* Replaces the contents of `line`; the newline is left off. */
Input input_read(const char *prompt, const Completer *completer, Buffer *line);

#endif
