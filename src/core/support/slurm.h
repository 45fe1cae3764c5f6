/* What Slurm's variables mean for this process. All that descends from a task inherits them, so
 * they alone do not show that srun has started a program as one of several. */
#ifndef MPILUA_CORE_SUPPORT_SLURM_H
#define MPILUA_CORE_SUPPORT_SLURM_H

#include <stdbool.h>

/* Whether the step's variables are about this process. They are not if it was typed into the shell
 * of `srun --pty`, or if a rank has started it. */
bool slurm_is_task(void);

/* Whether the variables of that protocol are Slurm's, and not those of a launcher in between. */
bool slurm_serves_pmi(void);
bool slurm_serves_pmix(void);
/* Removes them if they are. */
void slurm_forget_connection(void);

/* If the standard input is srun's pipe, returns true and has a thread discard all that comes. One
 * task that leaves its copy unread, or closes it, holds up the input of all. */
bool slurm_drain_input(void);

/* How many tasks the job has asked for, if this is a command of its batch script or of its
 * interactive shell; otherwise 0. */
long slurm_tasks_on_offer(void);

/* Marks the step as this rank's, for the programs that it starts. */
void slurm_claim_step(void);

/* Before a launcher starts, whose own srun would wait for ever for the cores of this step. */
void slurm_share_step(void);

#endif
