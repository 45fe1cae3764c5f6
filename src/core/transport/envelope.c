#include "core/transport/envelope.h"

const EnvelopeHandler *envelope_handlers;
