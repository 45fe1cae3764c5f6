/* The next byte of standard input, in a wait that no signal can slip past. */
#ifndef MPILUA_PROMPT_KEYS_H
#define MPILUA_PROMPT_KEYS_H

enum {
  KEY_NONE = -1,      /* some other signal has come */
  KEY_CANCELLED = -2, /* by Ctrl-C */
  KEY_ENDED = -3,     /* the input, or the job of this front end */
};

/* A byte, or one of those. From anything but a terminal it reads ahead, into the buffer of `stdin`,
 * which the caller must use up first. SIGINT must be caught, by signals_catch. */
int keys_next(void);

#endif
