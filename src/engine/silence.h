/*
 * silence.h
 *     Finds the overdue leases of nodes whose heartbeats have stopped.
 */
#ifndef FAIRSCHED_SILENCE_H
#define FAIRSCHED_SILENCE_H

#include "store/walk.h"

extern List *silence_walk(Walk *walk, bool whole_nodes);

#endif
