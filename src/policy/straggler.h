/*
 * straggler.h
 *     When a job has run for too long, and which nodes may be lent a backup of it.
 *
 * A job's usual time is its cost times its project's mean seconds for a unit of cost.
 * A node's slowness compares its own times with those, so it holds across projects.
 */
#ifndef FAIRSCHED_STRAGGLER_H
#define FAIRSCHED_STRAGGLER_H

#include "policy/policy.h"

#define STRAGGLER_MAX_SLOWNESS	 1.5
#define STRAGGLER_MIN_REPUTATION 50.0

/* Of one project at one queue.  All zeros is unknown. */
typedef struct UsualTime
{
	double	per_cost; /* seconds */
	int32_t jobs;	  /* in that mean */
} UsualTime;

/* A logarithm in fixed point.  0 is a node that has yet to be timed. */
typedef int16_t Slowness;

extern void	  straggler_note_job(UsualTime *usual, double seconds, double cost, int64_t nodes);
extern void	  straggler_note_unfinished(UsualTime *usual, double seconds, double cost, int64_t nodes);
extern double straggler_after(const Policy *policy, const UsualTime *usual, double cost);

extern Slowness straggler_time_node(Slowness slowness, const UsualTime *usual, double seconds, double cost,
									bool finished);
extern bool		straggler_may_take(Slowness slowness, double reputation);
extern double	straggler_handicap(Slowness slowness);

#endif
