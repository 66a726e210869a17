/*
 * alter.c
 *     Moves a job that is still waiting to another place or time.
 *
 * A job's copies are found by its place, so they are withdrawn and made anew.  A
 * node that takes one first has won, and the job is left as it was.
 */
#include "postgres.h"

#include "engine/copies.h"
#include "engine/rights.h"
#include "engine/settling/requeue.h"
#include "engine/submitting/alter.h"
#include "engine/submitting/place.h"
#include "store/dependant.h"
#include "store/lease.h"
#include "store/queue.h"
#include "store/store.h"

/* Changes the job in memory, and returns when it is now due.  One that is ready and stays so keeps its age. */
static TimestampTz
alter_move(Job *job, const Alteration *alteration, const Policy *policy, TimestampTz ready_at,
		   TimestampTz now)
{
	int32 priority = alteration->sets_priority ? alteration->priority : job->priority;

	if (alteration->sets_run_at && Max(alteration->run_at, ready_at) > now)
	{
		ready_at = Max(alteration->run_at, now);
		job->place = place_of(policy, ready_at, priority);
	}
	else if (priority != job->priority)
		job->place = place_of(policy, place_origin(policy, job), priority);
	job->priority = priority;
	return ready_at;
}

/* A lease that ended while the job was locked has yet to give it its copy back. */
static void
alter_catch_up(Job *job, TimestampTz now)
{
	Verdicts verdicts = {CurrentMemoryContext};

	requeue_advance(job, NULL, now, &verdicts);
	verdicts_deliver(&verdicts);
	store_refresh();
}

/* Returns false if the job is leased, has finished or does not exist. */
bool
alter_job(const Alteration *alteration)
{
	const Queue *queue;
	Withdrawn	 withdrawn;
	TimestampTz	 now;
	TimestampTz	 ready_at;
	BlockedJob	 blocked;
	Job			 job;

	if (!job_find(alteration->job_id, &job))
		return false;
	rights_require_job(&job);
	if (job_find_result(job.job_id, NULL) || !job_lock(&job, LockWaitBlock) ||
		lease_list_of_jobs(&job.job_id, 1) != NIL || (queue = queue_find(job.queue)) == NULL)
		return false;

	now = GetCurrentTimestamp();
	alter_catch_up(&job, now);
	if (dependant_find_blocked(job.job_id, &blocked))
	{
		blocked.run_at = alter_move(&job, alteration, &queue->policy, blocked.run_at, now);
		dependant_update_blocked(&blocked);
		job_update(&job);
		return true;
	}

	withdrawn = copies_withdraw_all(queue->queue_key, &job);
	if (withdrawn.count == 0)
		return false;

	ready_at = alter_move(&job, alteration, &queue->policy, withdrawn.ready_at, now);
	copies_add(&job, queue->queue_key, withdrawn.count, ready_at, now);
	job_update(&job);
	return true;
}
