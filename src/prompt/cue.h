/* Rank 0's cues to the other ranks, which must get through whatever state a statement is in. They
 * travel on a communicator of their own that comm:try knows nothing of. */
#ifndef MPILUA_PROMPT_CUE_H
#define MPILUA_PROMPT_CUE_H

#include <stdbool.h>

/* Both are collective. */
void cue_open(void);
void cue_close(void);

/* Rank 0 gives cues and the others take them, every one and in order. */
bool cue_is_mine_to_give(void);
void cue_give(void);
bool cue_try_take(void);
/* Gives one, or waits for it as long as a person may think, at next to no cost. */
void cue_pass(void);

#endif
