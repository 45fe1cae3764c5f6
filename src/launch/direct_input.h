/* Standard input that goes from `mpilua -n` straight to rank 0. A launcher reads as fast as it can:
 * Hydra ends the job as soon as rank 0 is 64 KiB behind, and Open MPI's keeps all in memory. */
#ifndef MPILUA_LAUNCH_DIRECT_INPUT_H
#define MPILUA_LAUNCH_DIRECT_INPUT_H

/* Call it just before launcher_exec. If rank 0 will be out of reach, the launcher keeps the input.
 */
void direct_input_offer(void);

/* Call it first of all. In the trial that direct_input_offer runs, it does not return. */
void direct_input_end_trial(void);

/* For every rank: rank 0 takes the input that was offered, if any was. */
void direct_input_accept(int rank);

#endif
