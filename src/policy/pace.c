/*
 * pace.c
 *     How fast a node gets through a queue's jobs.
 *
 * It is measured, and owes nothing to the slots that the node declares: jobs
 * are held on the strength of it.
 */
#include "policy/pace.h"

#include <math.h>

/* Each job moves a node's job time this part of the way. */
#define JOB_TIME_GAIN 0.25

/* Until it has finished a job, a node is hoped to get through this many within the patience. */
#define HOPED_FOR_JOBS 16

/* Keeps a pace finite, and a known job time apart from none. */
#define MIN_JOB_TIME 1e-6

void
pace_note_grant(TurnMember *member, int32_t held_before)
{
	if (held_before >= member->peak)
		member->peak = (uint16_t) (held_before < UINT16_MAX ? held_before + 1 : UINT16_MAX);
}

void
pace_note_finish(TurnMember *member, double seconds)
{
	double gain = member->job_time == 0 ? 1 : JOB_TIME_GAIN;

	member->job_time = (float) (member->job_time + gain * (fmax(seconds, MIN_JOB_TIME) - member->job_time));
}

/* Jobs a second; 0 for a node that is too slow to be worth waiting for. */
float
pace_of(const TurnMember *member, const Policy *policy)
{
	double job_time = member->job_time > 0 ? member->job_time : policy->patience / HOPED_FOR_JOBS;

	if (job_time >= policy->patience)
		return 0;
	return (float) (fmax(member->peak, 1) / job_time);
}
