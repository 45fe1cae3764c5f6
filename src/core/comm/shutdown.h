/* The end of a rank's part in the job. It runs its pending collectives to their end, stops
 * receiving, and serves the other ranks until all channels are closed. */
#ifndef MPILUA_CORE_COMM_SHUTDOWN_H
#define MPILUA_CORE_COMM_SHUTDOWN_H

/* `check` is called once the collectives have ended, to report those that failed unseen. */
void shutdown_set_check(void (*check)(void));

/* The first part of shutdown_run, for whoever is about to cancel receives that they may need. */
void shutdown_finish_collectives(void);
void shutdown_run(void);

#endif
