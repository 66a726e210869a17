/*
 * expiry.c
 *     Cancels the jobs that are past their expires_at.
 *
 * That is the sweeper's work.  Until it comes such a job is not lent, though a
 * node that holds it may still complete it.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "engine/limits.h"
#include "engine/settling/cancel.h"
#include "engine/settling/expiry.h"
#include "store/expiring.h"

#define EXPIRY_REASON "the job was not finished by its expires_at"

/* Longer than a sweeper stays away from an idle database. */
#define EXPIRY_NEAR (2 * USECS_PER_MINUTE)

/* For jobs that have just been stored. */
void
expiry_watch_new(const List *jobs)
{
	ListCell *cell;

	foreach(cell, jobs)
	{
		const Job *job = lfirst(cell);

		Assert(job->expires_at != 0);
		expiring_insert(job->job_id, job->expires_at);
	}
}

/* For a job that is made unfinished again.  The caller must store it. */
void
expiry_watch_again(Job *job, bool lift_if_passed, TimestampTz now)
{
	Assert(job_is_locked(job));
	if (job->expires_at == 0)
		return;

	expiring_delete_of_job(job->job_id);
	if (lift_if_passed && limits_has_expired(job, now))
		job->expires_at = 0;
	else
		expiring_insert(job->job_id, job->expires_at);
}

/* Returns false if the row must stay: its job is busy, or a restore has yet to bring it. */
static bool
expiry_cancel(const Expiring *expiring, TimestampTz now, Verdicts *verdicts)
{
	Job job;

	if (job_find_result(expiring->job_id, NULL))
		return true;

	/* A retry may have lifted the limit since the walk. */
	return job_find(expiring->job_id, &job) && job_lock(&job, LockWaitSkip) &&
		   limits_has_expired(&job, now) && cancel_try(&job, EXPIRY_REASON, verdicts);
}

/* Deals with the walk's next batch. */
void
expiry_cancel_batch(Walk *walk)
{
	List		 *due = expiring_walk(walk);
	Verdicts	  verdicts = {CurrentMemoryContext};
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched expiry", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	ListCell	 *cell;

	foreach(cell, due)
	{
		if (expiry_cancel(lfirst(cell), walk->before, &verdicts))
			expiring_try_delete(lfirst(cell));
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	verdicts_deliver(&verdicts);
}

/* Should the sweeper stay, so as to be on time? */
bool
expiry_may_be_near(void)
{
	return expiring_any_may_be_before(GetCurrentTimestamp() + EXPIRY_NEAR);
}
