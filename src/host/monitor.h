/* Watches the script's calls for --timeout, --profile and --trace. With none of them, these
 * functions do nothing. */
#ifndef MPILUA_HOST_MONITOR_H
#define MPILUA_HOST_MONITOR_H

#include "host/options.h"

/* Collective. */
void monitor_start(const Options *options);
/* Calls from now on are not the script's. */
void monitor_end_script(void);
/* Collective, once every rank has ended: writes the reports. Returns the exit status. */
int monitor_finish(void);

#endif
