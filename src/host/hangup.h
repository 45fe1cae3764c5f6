/* SIGHUP. UCX takes it for a debugging aid as soon as it is loaded, so that a job would outlive its
 * terminal, and a launcher that we start would no longer be covered by nohup. */
#ifndef MPILUA_HOST_HANGUP_H
#define MPILUA_HOST_HANGUP_H

/* Has it ignored or end the process, whichever this process inherited. */
void hangup_restore(void);

#endif
