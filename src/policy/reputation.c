/*
 * reputation.c
 *     How outcomes move a node's reputation, and how often its work is checked.
 */
#include "policy/reputation.h"

#include <math.h>

/* A success closes this fraction of the distance to the maximum. */
#define SUCCESS_GAIN 0.005

/* Checks are twice as frequent for every so many points of reputation lost. */
#define POINTS_PER_DOUBLING 25.0

/* The fraction of its reputation that a node loses.  A wrong answer is worse than none. */
static const double loss[] = {
	[CONDUCT_FAILURE] = 0.03,
	[CONDUCT_EXPIRY] = 0.02,
	[CONDUCT_REJECTED] = 0.25,
	[CONDUCT_OUTVOTED] = 0.5,
};

/*
 * others_before is the number of other nodes that the same job has already
 * defeated.  The more there are, the likelier that the job is at fault.
 */
double
reputation_after(double reputation, Conduct conduct, int others_before)
{
	double sharers = 1.0 + others_before;

	if (conduct == CONDUCT_SUCCESS)
		return reputation + SUCCESS_GAIN * (REPUTATION_MAX - reputation);
	return reputation * (1 - loss[conduct] / (sharers * sharers));
}

/*
 * The chance that a job lent to this node is checked.  Scaling the exponent,
 * not the chance, keeps 0 at "never", 1 at "always" and the rest between.
 */
double
reputation_check_chance(double reputation, double spot_check)
{
	return 1 - pow(1 - spot_check, exp2((REPUTATION_START - reputation) / POINTS_PER_DOUBLING));
}
