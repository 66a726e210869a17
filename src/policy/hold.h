/*
 * hold.h
 *     How long a job has been kept from nodes that asked.  For the turn rule's own use.
 */
#ifndef FAIRSCHED_HOLD_H
#define FAIRSCHED_HOLD_H

#include <math.h>

#include "policy/turn_state.h"

/* fmin() and fmax() are calls to the library, which every refusal would pay for. */
static inline double
earlier_of(double a, double b)
{
	return a < b ? a : b;
}

static inline double
later_of(double a, double b)
{
	return a > b ? a : b;
}

/* Since when a ready job has been held; INFINITY if it has not. */
static inline double
hold_since(const Withheld *withheld, double ready_since)
{
	if (withheld->last == 0 || ready_since > withheld->last)
		return INFINITY;
	return later_of(ready_since, withheld->first);
}

/* When a place last heard at `heard` lapses because a job has been held since `held`. */
static inline double
hold_lapses(const Policy *policy, double held, double heard)
{
	return later_of(held, heard) + policy->max_hold / 2;
}

#endif
