/* Closing a family. A rank that is done goes on answering and sending what it had offered until all
 * ranks are done and no envelope is left on its way. */
#ifndef MPILUA_CORE_CLOSING_H
#define MPILUA_CORE_CLOSING_H

#include "core/family.h"

/* Does not wait. Some later poll frees the family. */
void closing_start(Family *family);
void closing_poll(Family *family);

/* Closes every communicator and family, and waits for that. */
void closing_finish(void);
/* For the start of MPI_Finalize, just after all ranks have met. */
void closing_let_others_catch_up(void);

#endif
