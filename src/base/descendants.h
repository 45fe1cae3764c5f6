/* The processes below this one, as /proc shows them. */
#ifndef MPILUA_BASE_DESCENDANTS_H
#define MPILUA_BASE_DESCENDANTS_H

/* Kills and reaps them all. The caller must be a subreaper (PR_SET_CHILD_SUBREAPER), so that the
 * children of each one that it kills become its own. */
void descendants_kill(void);

#endif
