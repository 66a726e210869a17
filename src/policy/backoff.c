/*
 * backoff.c
 *     How long a failed job waits before it is lent again.
 */
#include "policy/backoff.h"

#include <math.h>

#define MAX_DOUBLINGS 10
#define MAX_BACKOFF	  3600.0

/*
 * The delay after a job's nth failure, for a uniform chance in [0, 1).  Up to
 * half of it is taken off, so that jobs which failed together return apart.
 */
double
backoff_delay(const Policy *policy, int32_t failures, double chance)
{
	int	   doublings = failures > MAX_DOUBLINGS ? MAX_DOUBLINGS : failures - 1;
	double cap = fmax(MAX_BACKOFF, policy->retry_backoff);

	return fmin(ldexp(policy->retry_backoff, doublings), cap) * (1 - chance / 2);
}
