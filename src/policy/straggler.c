/*
 * straggler.c
 *     When a job has run for too long, and which nodes may be lent a backup of it.
 */
#include "policy/straggler.h"

#include <math.h>

/*
 * A usual time follows this many of the latest jobs, or more in a large fleet.  The slow
 * nodes finish last, so with fewer it would be their mean whenever a batch is ending.
 */
#define USUAL_JOBS			64
#define USUAL_JOBS_PER_NODE 2

/* A node that has yet to be timed may be slow, so those that are known not to be get the first choice. */
#define UNTIMED_HANDICAP 1.125

/* Keeps a known time apart from none. */
#define SHORTEST_JOB 1e-6

/* Each job moves a node's slowness this part of the way. */
#define SLOWNESS_GAIN 0.25

/* One job counts for no more doublings than this, so that a single stall does not make a usual node slow. */
#define MAX_DOUBLINGS 2.0

#define STEPS_PER_DOUBLING 4096

void
straggler_note_job(UsualTime *usual, double seconds, double cost, int64_t nodes)
{
	usual->jobs = (int32_t) fmin(usual->jobs + 1, fmax(USUAL_JOBS, USUAL_JOBS_PER_NODE * (double) nodes));
	usual->per_cost += (fmax(seconds, SHORTEST_JOB) / cost - usual->per_cost) / usual->jobs;
}

/*
 * For a lease that was superseded or lost.  Without these the mean would be of the winners
 * alone, and each backup would call for more.  A node that is stuck moves it only so far.
 */
void
straggler_note_unfinished(UsualTime *usual, double seconds, double cost, int64_t nodes)
{
	double usual_seconds = cost * usual->per_cost;

	if (usual->jobs > 0 && seconds > usual_seconds)
		straggler_note_job(usual, fmin(seconds, exp2(MAX_DOUBLINGS) * usual_seconds), cost, nodes);
}

/* How long a job must have run to be a straggler.  Infinite if backups are off, or nothing is known. */
double
straggler_after(const Policy *policy, const UsualTime *usual, double cost)
{
	return policy->backup_after > 0 && usual->jobs > 0 ? policy->backup_after * cost * usual->per_cost
													   : INFINITY;
}

/* A lease that ended unfinished shows only that the node would have needed longer. */
Slowness
straggler_time_node(Slowness slowness, const UsualTime *usual, double seconds, double cost, bool finished)
{
	double	 steps;
	Slowness moved;

	if (usual->jobs == 0)
		return slowness;
	steps =
		STEPS_PER_DOUBLING *
		fmax(fmin(log2(fmax(seconds, SHORTEST_JOB) / cost / usual->per_cost), MAX_DOUBLINGS), -MAX_DOUBLINGS);
	if (!finished && steps <= slowness)
		return slowness;

	moved = (Slowness) lround(slowness + (slowness == 0 ? 1 : SLOWNESS_GAIN) * (steps - slowness));
	if (moved == 0)
		moved = 1;
	return moved;
}

bool
straggler_may_take(Slowness slowness, double reputation)
{
	return reputation >= STRAGGLER_MIN_REPUTATION &&
		   slowness <= STEPS_PER_DOUBLING * log2(STRAGGLER_MAX_SLOWNESS);
}

/* How many times as long a job must have run before this node may back it up. */
double
straggler_handicap(Slowness slowness)
{
	return slowness == 0 ? UNTIMED_HANDICAP : 1;
}
