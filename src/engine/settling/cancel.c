/*
 * cancel.c
 *     Takes jobs back from wherever they are.
 *
 * Nodes must be locked before jobs, but which nodes hold a job is certain only
 * once they are locked.  So the queued copies are withdrawn first, which stops
 * new leases; then the locks are taken in order, in a subtransaction; and if a
 * copy has moved meanwhile, they are given up and it all begins again.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "bounds.h"
#include "engine/settling/cancel.h"
#include "engine/copies.h"
#include "engine/settling/finish.h"
#include "engine/rights.h"
#include "engine/settling/settle.h"
#include "store/queue.h"
#include "store/store.h"

typedef struct Target
{
	Position job;
	int32	 queue_key;
	int32	 quorum;
} Target;

/* The job must be unfinished under the present snapshot. */
void
cancel_add(Cancellation *cancellation, const Job *job)
{
	const Queue	 *queue = queue_find(job->queue);
	MemoryContext caller;
	Target		 *target;

	/* Only a queue whose jobs have all finished can have been dropped. */
	if (queue == NULL)
		return;

	caller = MemoryContextSwitchTo(cancellation->context);
	target = palloc(sizeof(Target));
	*target = (Target){{job->place, job->job_id}, queue->queue_key, job->quorum};
	cancellation->turnstile =
		job->stream != NULL ? string_hash(job->stream, LIMIT_NAME_BYTES + 1) : (uint32) job->job_id;
	cancellation->targets = lappend(cancellation->targets, target);
	MemoryContextSwitchTo(caller);
}

static int
cancel_compare(const ListCell *a, const ListCell *b)
{
	int64 first = ((const Target *) lfirst(a))->job.job_id;
	int64 second = ((const Target *) lfirst(b))->job.job_id;

	return (first > second) - (first < second);
}

/* Calls a function for each target until it returns false, freeing what it allocates. */
static bool
cancel_each(Cancellation *cancellation, bool (*step)(Cancellation *, const Target *))
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched cancel", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	bool		  succeeded = true;

	for (int i = 0; succeeded && i < list_length(cancellation->targets); i++)
	{
		succeeded = step(cancellation, list_nth(cancellation->targets, i));
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	store_refresh();
	return succeeded;
}

static bool
cancel_withdraw(Cancellation *cancellation, const Target *target)
{
	if (copies_withdraw(target->queue_key, target->job, LockWaitBlock) < target->quorum)
		cancellation->contested = true;
	return true;
}

static void
cancel_end_leases(const Cancellation *cancellation)
{
	Settlement settlement = {0};
	ListCell  *target;
	ListCell  *lease;

	foreach(target, cancellation->targets)
	{
		List *leases = lease_list_of_jobs(&((Target *) lfirst(target))->job.job_id, 1);

		foreach(lease, leases)
			settle_add(&settlement, lfirst(lease), OUTCOME_CANCELLED, (Datum) 0, NULL);
	}
	settle_lock(&settlement, SETTLE_FOR_OTHERS);
	settle_run(&settlement);
}

/* Returns false if the job still has a copy somewhere. */
static bool
cancel_finish(Cancellation *cancellation, const Target *target)
{
	Job	  job;
	Votes votes;

	if (!job_find(target->job.job_id, &job) || !job_lock(&job, LockWaitBlock) ||
		job_find_result(job.job_id, NULL))
		return true;
	if (copies_count(target->queue_key, target->job) > 0 || lease_list_of_jobs(&job.job_id, 1) != NIL)
		return false;

	votes = votes_count(&job);
	finish_job(&job, JOB_CANCELLED, &votes, GetCurrentTimestamp(), NIL);
	cancellation->cancelled++;
	return true;
}

static bool
cancel_attempt(void *argument)
{
	Cancellation *cancellation = argument;

	cancellation->cancelled = 0;
	cancel_end_leases(cancellation);
	return cancel_each(cancellation, cancel_finish);
}

/* A subtransaction costs an id, and is needless for jobs whose every copy has been withdrawn. */
static bool
cancel_try(Cancellation *cancellation)
{
	cancel_each(cancellation, cancel_withdraw);
	return cancellation->contested ? store_attempt(cancel_attempt, cancellation)
								   : cancel_attempt(cancellation);
}

/*
 * Afterwards every one of the jobs has finished, one way or another.  Those who
 * cancel the same jobs go one at a time, or each could keep a copy that the
 * other waits for.
 */
void
cancel_run(Cancellation *cancellation)
{
	if (cancellation->targets == NIL)
		return;

	list_sort(cancellation->targets, cancel_compare);
	job_enter_turnstile(cancellation->turnstile);
	store_refresh();
	while (!cancel_try(cancellation))
		CHECK_FOR_INTERRUPTS();
	job_leave_turnstile(cancellation->turnstile);
}

bool
cancel_job(int64 job_id)
{
	Cancellation cancellation = {CurrentMemoryContext};
	Job			 job;

	if (!job_find(job_id, &job))
		return false;
	rights_require_job(&job);
	if (job_find_result(job_id, NULL))
		return false;

	cancel_add(&cancellation, &job);
	cancel_run(&cancellation);
	return cancellation.cancelled > 0;
}
