/*
 * turn_work.c
 *     A node's recent work, as its row holds it.
 */
#include <math.h>

#include "policy/turn.h"

/* Finishing a job of this many turns' cost starts a cooldown. */
#define HEAVY_JOB_TURNS 3

/* What is left at `now` of an amount as of another time.  It never grows. */
double
turn_decay(const Policy *policy, double amount, double as_of, double now)
{
	return now > as_of ? amount * exp2((as_of - now) / policy->half_life) : amount;
}

/* Add a granted job to a node's row, and start its cooldown. */
void
turn_work_add(const Policy *policy, TurnWork *work, double cost, double now)
{
	double left = turn_decay(policy, 1, work->assigned_at, now);

	work->jobs = work->jobs * left + 1;
	work->load = work->load * left + cost;
	work->assigned_at = now;
	work->last_cost = cost;
	work->cool_cost = cost;
	work->cool_until = now + policy->cooldown;
}

/* Note in a node's row that a job has ended: a heavy one starts a cooldown. */
void
turn_work_finish(const Policy *policy, TurnWork *work, double cost, double mean_cost, double now)
{
	if (cost < HEAVY_JOB_TURNS * mean_cost)
		return;
	work->cool_cost = cost;
	work->cool_until = now + policy->cooldown;
}
