/* Algorithms that can be left and taken up again, written from top to bottom, as protothreads are:
 *
 *   switch (state->at) {
 *   case 0:
 *     start_something();
 *     AWAIT(state->at, it_is_done());
 *     go_on();
 *   }
 *   return finished(&state->at);
 *
 * The function returns false at an AWAIT whose condition does not hold, and its next call goes on
 * there. Local variables do not last across one. The condition may be another such function. */
#ifndef MPILUA_CORE_COLL_RESUME_H
#define MPILUA_CORE_COLL_RESUME_H

#include <stdbool.h>

#define AWAIT(at, condition)                                                                       \
  do {                                                                                             \
    (at) = __LINE__;                                                                               \
    __attribute__((fallthrough));                                                                  \
  case __LINE__:                                                                                   \
    if (!(condition)) return false;                                                                \
  } while (0)

/* The next call starts from the top. */
static inline bool finished(int *at) {
  *at = 0;
  return true;
}

#endif
