/* Closing a channel. A rank that is done goes on answering, and sending what it had offered, until
 * all ranks are done and no envelope is left on its way. To know that, the ranks add up what they
 * have sent and received, again and again. */
#ifndef MPILUA_CORE_TRANSPORT_CLOSING_H
#define MPILUA_CORE_TRANSPORT_CLOSING_H

#include "core/transport/channel.h"

/* Does not wait. Some later poll frees the channel. */
void closing_start(Channel *channel);
void closing_poll(Channel *channel);

#endif
