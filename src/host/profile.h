/* --profile: totals for each call site, merged on rank 0. */
#ifndef MPILUA_HOST_PROFILE_H
#define MPILUA_HOST_PROFILE_H

#include "host/sites.h"

void profile_add(const Measurement *call);
/* Collective. Takes the time that this rank's script ran. */
void profile_report(double seconds);

#endif
