/* Prefix reductions of values, doubling the distance each round.
 *
 * Cost: after the opening, ceil(log2 P) rounds of one message a rank; an exclusive scan may take
 * one more. Order: op(received, mine), since what is received covers the ranks just below. */
#ifndef MPILUA_CORE_SCAN_H
#define MPILUA_CORE_SCAN_H

#include "core/tree.h"

/* Opens the call. True if the cargo now holds this rank's result; it is not asked to deliver. */
bool scan_cargo(Call *call, Schedule schedule, Cargo *cargo);

#endif
