/* libedit's functions. It is loaded when a terminal first needs it, and only if the build found it.
 */
#ifndef MPILUA_PROMPT_LIBEDIT_H
#define MPILUA_PROMPT_LIBEDIT_H

#ifdef MPILUA_LIBEDIT
#include <histedit.h>

typedef struct {
  __typeof__(el_init) *init;
  __typeof__(el_end) *end;
  __typeof__(el_set) *set;
  __typeof__(el_get) *get;
  __typeof__(el_source) *source;
  __typeof__(el_resize) *resize;
  __typeof__(el_gets) *gets;
  __typeof__(el_line) *line;
  __typeof__(el_insertstr) *insertstr;
  __typeof__(history_init) *history_init;
  __typeof__(history_end) *history_end;
  __typeof__(history) *history;
} Libedit;

extern Libedit libedit;
#endif

/* Returns NULL, or else why there is no libedit. */
const char *libedit_load(void);

#endif
