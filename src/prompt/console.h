/* Where rank 0 reads lines and shows results: the front end if there is one, or its own streams. */
#ifndef MPILUA_PROMPT_CONSOLE_H
#define MPILUA_PROMPT_CONSOLE_H

#include <stdbool.h>

#include "launch/connection.h"
#include "prompt/input.h"

/* False after reporting why the front end is out of reach. */
bool console_open(void);
void console_close(void);

Input console_read(const char *prompt, const Completer *completer, Buffer *line);
/* As in input.h. */
void console_remember(const char *statement);
void console_edit_file(const char *path, Buffer *complaint);
/* To STDOUT_FILENO or STDERR_FILENO. */
void console_write(int descriptor, const char *text, size_t size);

/* What each rank is to write after a statement (see relay.h); empty without a front end. */
const char *console_mark(void);
/* All ranks have written it: show what follows only after their output. */
void console_await_marks(void);

/* Has the user pressed Ctrl-C since the last line? Ask only until it says yes. */
bool console_take_interrupt(void);

/* The front end's FrameHandler. */
void console_serve(int connection, Frame frame, const char *text);

#endif
