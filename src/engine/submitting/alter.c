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
#include "engine/submitting/alter.h"
#include "engine/submitting/place.h"
#include "store/lease.h"
#include "store/queue.h"
#include "store/store.h"

typedef struct Withdrawn
{
	int			count;
	TimestampTz ready_at; /* the earliest */
} Withdrawn;

/*
 * With the job locked, only a single copy can be leased meanwhile.  But any copy
 * may become ready between the reads of the two tables.
 */
static Withdrawn
alter_withdraw(const Job *job, int32 queue_key)
{
	Withdrawn withdrawn = {0, CLOCK_NEVER};

	Assert(job_is_locked(job));
	do
	{
		for (CopyState state = COPY_SCHEDULED; state <= COPY_READY; state++)
		{
			List	 *copies = copies_list(state, queue_key, job);
			ListCell *cell;

			foreach(cell, copies)
			{
				const Copy *copy = lfirst(cell);

				if (!copy_delete(state, copy, LockWaitBlock))
					continue;
				withdrawn.count++;
				withdrawn.ready_at = Min(withdrawn.ready_at, copy->ready_at);
			}
		}
		store_refresh();
	} while (copies_count(queue_key, job) > 0);
	return withdrawn;
}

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

/* Returns false if the job is leased, has finished or does not exist. */
bool
alter_job(const Alteration *alteration)
{
	const Queue *queue;
	Withdrawn	 withdrawn;
	TimestampTz	 now;
	TimestampTz	 ready_at;
	Job			 job;

	if (!job_find(alteration->job_id, &job))
		return false;
	rights_require_job(&job);
	if (job_find_result(job.job_id, NULL) || !job_lock(&job, LockWaitBlock) ||
		lease_list_of_jobs(&job.job_id, 1) != NIL || (queue = queue_find(job.queue)) == NULL)
		return false;

	withdrawn = alter_withdraw(&job, queue->queue_key);
	if (withdrawn.count == 0)
		return false;

	now = GetCurrentTimestamp();
	ready_at = alter_move(&job, alteration, &queue->policy, withdrawn.ready_at, now);
	copies_add(&job, queue->queue_key, withdrawn.count, ready_at, now);
	job_update(&job);
	return true;
}
