/*
 * closing.h
 *     Finds the closed streams whose jobs have all finished, and says so.
 */
#ifndef FAIRSCHED_CLOSING_H
#define FAIRSCHED_CLOSING_H

#include "shared/sweep_state.h"

extern bool closing_look(ClosingRound *round);

#endif
