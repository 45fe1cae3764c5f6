/* The statements typed in this session and in earlier ones. */
#ifndef MPILUA_PROMPT_HISTORY_H
#define MPILUA_PROMPT_HISTORY_H

#include "prompt/libedit.h"

#ifdef MPILUA_LIBEDIT
/* With the end of the saved file in it; NULL if memory runs out. Free it with history_end. */
History *history_open(void);

/* Saves it at once, unless it is blank or repeats the last. */
void history_remember(History *lines, const char *statement);
#endif

#endif
