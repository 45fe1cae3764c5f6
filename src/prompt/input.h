/* Lines from this process's standard input, edited if it is a terminal. */
#ifndef MPILUA_PROMPT_INPUT_H
#define MPILUA_PROMPT_INPUT_H

#include "prompt/editor.h"

/* Replaces the contents of `line`; the newline is left off. SIGINT must be caught, by
 * signals_catch. */
Input input_read(const char *prompt, const Completer *completer, Buffer *line);
void input_close(void);

/* Adds a whole statement to the history, if lines are being edited. */
void input_remember(const char *statement);
/* Runs the user's editor on a file, whose path is absolute. Leaves `complaint` empty if it
 * succeeds. */
void input_edit_file(const char *path, Buffer *complaint);

#endif
