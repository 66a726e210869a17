/*
 * cancel.c
 *     Takes jobs back from wherever they are.
 *
 * It goes over the jobs in three steps:
 *
 *  1. Lock each job and withdraw its queued copies, so that it gets no new lease.
 *  2. End the leases that are left.
 *  3. Finish the jobs.
 *
 * Nodes do not wait for a job's lock, but they do for their own lease.  So step 2
 * holds no lease while it waits for another: it gives them all up and begins
 * again.  No node is locked: each gets its slot back as a verdict.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "engine/contention.h"
#include "engine/copies.h"
#include "engine/quorum.h"
#include "engine/rights.h"
#include "engine/settling/cancel.h"
#include "engine/settling/requeue.h"
#include "engine/settling/settle.h"
#include "store/dependant.h"
#include "store/queue.h"
#include "store/store.h"

/* For one job's leases.  Long enough for a heartbeat to commit, or a busy stream could never be cancelled. */
#define LEASE_PAUSES 250

typedef struct Cancellation
{
	StringInfoData leased; /* the int64 ids of the jobs that had leases in step 1 */
	Lease		   busy;   /* the key of the lease at which step 2 gave up */
	int64		   cancelled;
	Verdicts	  *verdicts;
} Cancellation;

/* A queue can be dropped only when all its jobs have finished. */
static const Queue *
cancel_queue_if_unfinished(const Job *job)
{
	return job_find_result(job->job_id, NULL) ? NULL : queue_find(job->queue);
}

static void
cancel_withdraw(Job *job, void *state)
{
	Cancellation *cancellation = state;
	const Queue	 *queue = job_lock(job, LockWaitBlock) ? cancel_queue_if_unfinished(job) : NULL;

	if (queue == NULL)
		return;

	/* A scheduled copy may become ready between the reads of the two tables. */
	do
	{
		if (copies_withdraw(queue->queue_key, job, LockWaitBlock) > 0 && !job_has_several_copies(job))
			return;
		store_refresh();
	} while (copies_count(queue->queue_key, job) > 0);

	dependant_unblock(job->job_id, NULL);
	if (lease_list_of_jobs(&job->job_id, 1) != NIL)
		appendBinaryStringInfo(&cancellation->leased, (const char *) &job->job_id, sizeof(int64));
}

/* Returns false if another transaction keeps one of them. */
static bool
cancel_end_leases_of_job(Cancellation *cancellation, int64 job_id)
{
	int pauses_left = LEASE_PAUSES;

	for (;;)
	{
		List		*leases = lease_list_of_jobs(&job_id, 1);
		const Lease *busy = NULL;
		ListCell	*cell;

		foreach(cell, leases)
		{
			if (!settle_take_back(lfirst(cell), OUTCOME_CANCELLED, cancellation->verdicts))
				busy = lfirst(cell);
		}
		if (busy == NULL)
			return true;
		if (!contention_pause(&pauses_left))
		{
			cancellation->busy = (Lease){.job_id = job_id, .assignment_id = busy->assignment_id};
			return false;
		}
		store_refresh();
	}
}

static bool
cancel_try_to_end_leases(void *state)
{
	Cancellation *cancellation = state;
	const int64	 *job_ids = (const int64 *) cancellation->leased.data;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched cancel", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	bool		  ended = true;

	for (Size i = 0; ended && i < cancellation->leased.len / sizeof(int64); i++)
	{
		ended = cancel_end_leases_of_job(cancellation, job_ids[i]);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return ended;
}

static void
cancel_end_leases(Cancellation *cancellation)
{
	while (!store_attempt(cancel_try_to_end_leases, cancellation))
	{
		cancellation->verdicts->list = NIL;
		lease_await(&cancellation->busy);
	}
}

static void
cancel_finish(Job *job, void *state)
{
	Cancellation *cancellation = state;

	if (cancel_queue_if_unfinished(job) != NULL)
		cancellation->cancelled += requeue_cancel(job, NULL, cancellation->verdicts);
}

/*
 * Afterwards every one of the jobs has finished, one way or another.  Returns how
 * many were cancelled.  The caller must deliver the verdicts, as its last step.
 */
int64
cancel_jobs(JobWalk walk, const void *source, Verdicts *verdicts)
{
	Cancellation cancellation = {.verdicts = verdicts};

	Assert(verdicts->list == NIL);
	initStringInfo(&cancellation.leased);

	walk(source, cancel_withdraw, &cancellation);
	if (cancellation.leased.len > 0)
		cancel_end_leases(&cancellation);
	store_refresh();
	walk(source, cancel_finish, &cancellation);
	store_refresh();
	return cancellation.cancelled;
}

static void
cancel_walk_one(const void *job_id, JobVisitor visit, void *state)
{
	Job job;

	if (job_find(*(const int64 *) job_id, &job))
		visit(&job, state);
}

bool
cancel_job(int64 job_id)
{
	Verdicts verdicts = {CurrentMemoryContext};
	Job		 job;
	bool	 cancelled;

	if (!job_find(job_id, &job))
		return false;
	rights_require_job(&job);
	if (job_find_result(job_id, NULL))
		return false;

	cancelled = cancel_jobs(cancel_walk_one, &job_id, &verdicts) > 0;
	verdicts_deliver(&verdicts);
	return cancelled;
}

/*
 * For the sweeper, which holds the job's lock and waits for nothing.  Returns true
 * if the job has finished, one way or another.  Otherwise some copy is in another
 * transaction's hands, and the job lives on through that one.
 */
bool
cancel_try(Job *job, const char *reason, Verdicts *verdicts)
{
	uint32		 rewrites;
	const Queue *queue = queue_find(job->queue);
	List		*leases;
	ListCell	*cell;
	bool		 outstanding;

	Assert(job_is_locked(job));
	if (queue == NULL)
		return job_find_result(job->job_id, NULL);

	if (copies_withdraw(queue->queue_key, job, LockWaitSkip) == 0)
		dependant_unblock(job->job_id, NULL);
	leases = lease_list_of_jobs(&job->job_id, 1);
	foreach(cell, leases)
		settle_take_back(lfirst(cell), OUTCOME_CANCELLED, verdicts);

	/* One snapshot, since a copy moves between these tables. */
	do
	{
		store_refresh();
		rewrites = store_rewrites_met();
		if (job_find_result(job->job_id, NULL))
			return true;
		outstanding = copies_count(queue->queue_key, job) > 0 || lease_list_of_jobs(&job->job_id, 1) != NIL;
	} while (rewrites != store_rewrites_met());

	if (!outstanding)
		requeue_cancel(job, reason, verdicts);
	return !outstanding;
}
