/*
 * weight.c
 *     A node's claim on scarce work.
 */
#include "policy/weight.h"

#include <math.h>

#include "policy/reputation.h"

/* If the bounds cross, max_weight wins. */
double
weight_of(const Policy *policy, double capacity, double reputation)
{
	double merit = (reputation - REPUTATION_START) / REPUTATION_START;
	double weight = capacity * (1 + policy->reputation_influence * merit);

	return fmin(fmax(weight, policy->min_weight), policy->max_weight);
}
