/* Line editing on a terminal, through libedit. */
#ifndef MPILUA_PROMPT_EDITOR_H
#define MPILUA_PROMPT_EDITOR_H

#include <stdbool.h>

#include "base/buffer.h"

typedef enum {
  INPUT_LINE,
  INPUT_CANCELLED, /* by Ctrl-C */
  INPUT_ENDED,     /* also by the end of the job, in a front end */
} Input;

typedef struct {
  /* Given the line up to the cursor, fills `lines`, each ended by '\n': first the end of that text
   * which is being completed, then the candidates for it, sorted. */
  void (*complete)(void *context, const char *text, Buffer *lines);
  void *context;
} Completer;

/* Returns NULL, or else what is wrong with libedit. */
const char *editor_open(void);
void editor_close(void);

/* As input_read, but appends to `line`. */
Input editor_read(const char *prompt, const Completer *completer, Buffer *line);
void editor_remember(const char *statement);

#endif
