/*
 * requeue.c
 *     What becomes of a job when one of its leases has ended short of finishing it.
 *
 * A job keeps exactly as many copies outstanding as would complete its quorum if
 * they all joined the largest camp.  So when it is decided, none is left to take
 * back.  A single-copy job is the case of a quorum of one and no answers.  A backup
 * is the exception, which race.c takes back before the job is decided here.
 *
 * The caller holds the job's lock.  The row is always updated, so that above
 * READ COMMITTED a rival fails instead of counting from an old snapshot.
 *
 * A lease can end without that lock, by leaving a deferred ending for the lock's
 * next holder.  So a job's endings, leases and answers are read under one
 * snapshot, in which each lease is either open or has left all its rows.
 */
#include "postgres.h"

#include "engine/copies.h"
#include "engine/dependencies/reblock.h"
#include "engine/queues.h"
#include "engine/quorum.h"
#include "engine/settling/claim.h"
#include "engine/settling/conduct.h"
#include "engine/settling/finish.h"
#include "engine/settling/requeue.h"
#include "policy/backoff.h"
#include "store/deferred.h"
#include "store/secret.h"
#include "store/store.h"
#include "store/watch.h"

/* The job's copies that are queued or leased, given that one has ended. */
static int
requeue_count_outstanding(const Job *job, const Queue *queue)
{
	if (!job_has_several_copies(job))
		return 0;
	return copies_count(queue->queue_key, job) + list_length(lease_list_of_jobs(&job->job_id, 1));
}

/* Charges the job with a lease's setback, if it had one.  Returns when that copy may be lent again. */
static TimestampTz
requeue_charge(Job *job, const Lease *ended)
{
	if (ended->outcome == OUTCOME_EXPIRED)
	{
		job->attempts++;
		job->expiries++;
		job->lost_by = conduct_add_defeated(job->lost_by, ended->node_key);
		job->error = "the lease expired";
	}
	else if (ended->outcome == OUTCOME_FAILED)
	{
		job->attempts++;
		job->failures++;
		job->failed_by = conduct_add_defeated(job->failed_by, ended->node_key);
		job->error = ended->error;
		claim_note(job, ended);
		return ended->ended_at +
			   clock_micros(backoff_delay(queues_policy(job->queue), job->failures, secret_chance()));
	}
	return ended->ended_at;
}

/* As requeue_charge(), for deferred endings, which it deletes. */
static TimestampTz
requeue_charge_deferred(Job *job, const List *endings)
{
	TimestampTz ready_at = DT_NOBEGIN;
	ListCell   *cell;

	foreach(cell, endings)
	{
		TimestampTz own = requeue_charge(job, lfirst(cell));

		ready_at = Max(ready_at, own);
		deferred_delete_ending(lfirst(cell));
	}
	return ready_at;
}

/* Without a quorum, a job has answers only if one of its leases has met a rival or a lock. */
static Votes
requeue_count_votes(const Job *job, const Lease *ended, const List *deferred)
{
	return job_has_several_copies(job) || deferred != NIL || (ended != NULL && ended->answered)
			   ? votes_count(job)
			   : (Votes){0};
}

/* Why the job may have no more copies, or NULL if it may. */
static const char *
requeue_exhaustion(const Job *job, const Policy *policy, const Votes *votes, int outstanding)
{
	int32 max_attempts = job->max_attempts ? job->max_attempts : policy->max_attempts;
	int	  answers = list_length(votes->answers);

	if (job->failures >= max_attempts || job->claims == CLAIM_UPHELD)
		return job->error != NULL ? job->error : "the node reported a failure";
	if (job->expiries >= policy->max_expiries)
		return psprintf("the lease expired %d times, which is fairsched.max_expiries", job->expiries);
	/* Nobody asked for a spot check, so it may always have its tie-breaker. */
	if (job->spot_checked)
		max_attempts = Max(max_attempts, job->failures + 3);
	if (answers > votes->agreeing && (int64) job->failures + answers + outstanding >= max_attempts)
		return psprintf("no quorum: the answers disagree, with at most %d of %d equal and %d needed",
						votes->agreeing, answers, job->quorum);
	return NULL;
}

/* A lease that is left alone by its rival may have a backup of its own, while the job has attempts to spare. */
static void
requeue_watch_survivor(const Job *job, const Queue *queue, const Votes *votes)
{
	List *leases = job->raced ? lease_list_of_jobs(&job->job_id, 1) : NIL;

	watch_delete_of_job(job->job_id);
	if (list_length(leases) == 1 && ((const Lease *) linitial(leases))->may_race &&
		requeue_exhaustion(job, &queue->policy, votes, 1) == NULL)
		watch_insert(queue->queue_key, linitial(leases), &queue->policy);
}

/*
 * Completes the job, fails it or lends it again, after a lease that the caller has
 * ended and any that were deferred.  `ended` may be NULL.
 */
void
requeue_advance(Job *job, Lease *ended, TimestampTz now, Verdicts *verdicts)
{
	const Queue *queue = queues_fetch(job->queue);
	uint32		 rewrites;
	List		*deferred;
	int			 outstanding;
	Votes		 votes;
	int			 wanted;
	TimestampTz	 ready_at;
	const char	*exhaustion;

	Assert(job_is_locked(job) && store_is_fresh());
	do
	{
		rewrites = store_rewrites_met();
		deferred = ended == NULL || job_has_several_copies(job) ? deferred_endings_of_job(job->job_id) : NIL;
		outstanding = requeue_count_outstanding(job, queue);
		votes = requeue_count_votes(job, ended, deferred);
	} while (rewrites != store_rewrites_met());
	if (ended == NULL && deferred == NIL)
		return;

	if (votes.agreeing >= job->quorum && outstanding > 0)
	{
		Assert(!job_needs_agreement(job));
		if (ended != NULL)
			deferred_insert_ending(ended);
		return;
	}

	ready_at = requeue_charge_deferred(job, deferred);
	if (ended != NULL)
	{
		TimestampTz own = requeue_charge(job, ended);

		ready_at = Max(ready_at, own);
	}

	if (votes.agreeing >= job->quorum)
	{
		finish_job(job, JOB_COMPLETED, &votes, now, verdicts);
		return;
	}

	wanted = job->quorum - votes.agreeing - outstanding;
	exhaustion = wanted > 0 ? requeue_exhaustion(job, &queue->policy, &votes, outstanding) : NULL;
	if (exhaustion == NULL)
	{
		if (votes.answers != NIL || !reblock_if_outdated(job, queue->queue_key, outstanding, ready_at))
			copies_add(job, queue->queue_key, wanted, ready_at, now);
	}
	else
	{
		/* Copies that nodes hold are left to run; the last to end fails the job. */
		job->error = exhaustion;
		if (outstanding > 0)
			outstanding -= copies_withdraw(queue->queue_key, job, LockWaitSkip);
	}

	if (exhaustion != NULL && outstanding == 0)
	{
		finish_job(job, JOB_FAILED, &votes, now, verdicts);
		return;
	}
	if (ended == NULL || ended->may_race)
		requeue_watch_survivor(job, queue, &votes);
	job_update(job);
}

/*
 * Finishes a job that has no copy outstanding.  Returns false if a deferred answer
 * had completed its quorum.  There is no reason if the submitter cancelled it.
 */
bool
requeue_cancel(Job *job, const char *reason, Verdicts *verdicts)
{
	List  *deferred = deferred_endings_of_job(job->job_id);
	Votes  votes = requeue_count_votes(job, NULL, deferred);
	JobEnd state = votes.agreeing >= job->quorum ? JOB_COMPLETED : JOB_CANCELLED;

	requeue_charge_deferred(job, deferred);
	job->error = reason;
	finish_job(job, state, &votes, GetCurrentTimestamp(), verdicts);
	return state == JOB_CANCELLED;
}

/*
 * Ends a spot check whose copy has long been ready, with no other account to
 * take it.  A lone answer stands, as it would have unchecked.
 */
void
requeue_abandon_check(Job *job, TimestampTz now)
{
	const Queue *queue = queues_fetch(job->queue);
	List		*ready = copies_list(COPY_READY, queue->queue_key, job);
	Verdicts	 verdicts = {CurrentMemoryContext};
	Votes		 votes;

	Assert(job_is_locked(job));
	if (queue->paused || ready == NIL ||
		now - ((Copy *) linitial(ready))->ready_at < clock_micros(queue->policy.offline_after) ||
		requeue_count_outstanding(job, queue) != 1 || deferred_endings_of_job(job->job_id) != NIL)
		return;
	votes = votes_count(job);
	if (votes.leader == NULL || !copy_delete(COPY_READY, linitial(ready), LockWaitSkip))
		return;

	if (list_length(votes.answers) == 1)
	{
		job->quorum = 1;
		job->spot_checked = false;
		finish_job(job, JOB_COMPLETED, &votes, now, &verdicts);
	}
	else
	{
		job->error = "no quorum: a spot check found that the answers disagree, and no other account came";
		finish_job(job, JOB_FAILED, &votes, now, &verdicts);
	}
	verdicts_deliver(&verdicts);
}

/* Advances the jobs of deferred endings, which are in the order of jobs.  Those that are still locked stay. */
void
requeue_decide_deferred(const List *endings)
{
	Verdicts  verdicts = {CurrentMemoryContext};
	int64	  previous = 0;
	ListCell *cell;

	foreach(cell, endings)
	{
		int64 job_id = ((Lease *) lfirst(cell))->job_id;
		Job	  job;

		if (job_id != previous && job_find(job_id, &job) && queue_find(job.queue) != NULL &&
			job_lock(&job, LockWaitSkip))
			requeue_advance(&job, NULL, GetCurrentTimestamp(), &verdicts);
		previous = job_id;
	}
	verdicts_deliver(&verdicts);
}
