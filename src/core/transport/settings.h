/* The settings in the environment that all ranks of a channel must share. */
#ifndef MPILUA_CORE_TRANSPORT_SETTINGS_H
#define MPILUA_CORE_TRANSPORT_SETTINGS_H

#include "core/transport/channel.h"

/* Collective. The environment can differ from host to host, and ranks must cut transfers alike. */
void settings_agree(Channel *channel);

#endif
