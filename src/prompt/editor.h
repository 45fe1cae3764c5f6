/* Line editing on a terminal, through libedit. */
#ifndef MPILUA_PROMPT_EDITOR_H
#define MPILUA_PROMPT_EDITOR_H

#include <stdbool.h>

#include "prompt/input.h"

bool editor_open(void);
void editor_close(void);

/* As input_read, but appends to `line`. */
Input editor_read(const char *prompt, const Completer *completer, Buffer *line);

#endif
