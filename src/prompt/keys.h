/* The next byte of standard input, in a wait that no signal can slip past. */
#ifndef MPILUA_PROMPT_KEYS_H
#define MPILUA_PROMPT_KEYS_H

enum {
  KEY_NONE = -1,      /* some other signal has come */
  KEY_CANCELLED = -2, /* by Ctrl-C */
  KEY_ENDED = -3,     /* the input is complete */
  KEY_LOST = -4,      /* it cannot be read, or the job of this front end has ended */
};

/* A byte, or one of those. It takes turns with io.read, and neither loses what the other has read
 * ahead. SIGINT must be caught, by signals_catch. */
int keys_next(void);

#endif
