/*
 * share.c
 *     The max_share limit on one node's part of a queue's recent load.
 */
#include "policy/share.h"

#include "policy/turn.h"

/* Lets two nodes that each have exactly half both pass a limit of one half. */
#define ROUNDING 1e-9

static double
share_now(const Policy *policy, const ShareLoad *load, double now)
{
	return turn_decay(policy, load->amount, load->as_of, now);
}

/* Loads are counted only while the limit is on. */
void
share_add(const Policy *policy, ShareLoad *load, double cost, double now)
{
	if (policy->max_share >= 1)
		return;

	/* Callers read the clock before they take their turn at the lock, so it may seem to go back. */
	load->amount = share_now(policy, load, now) + turn_decay(policy, cost, now, load->as_of);
	if (now > load->as_of)
		load->as_of = now;
}

/*
 * With at least 1 / max_share nodes online, one of them is within the limit, so
 * somebody can always do the work.  With fewer, nobody is refused.
 */
bool
share_exceeded(const Policy *policy, const ShareLoad *node, const ShareLoad *queue, int64_t nodes_online,
			   double now)
{
	double limit = policy->max_share + ROUNDING;

	if (policy->max_share >= 1 || (double) nodes_online * limit < 1)
		return false;
	return share_now(policy, node, now) > limit * share_now(policy, queue, now);
}
