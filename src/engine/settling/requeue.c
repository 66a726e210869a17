/*
 * requeue.c
 *     What becomes of a job when one of its leases has ended short of finishing it.
 *
 * A job keeps exactly as many copies outstanding as would complete its quorum if
 * they all joined the largest camp.  So when it is decided, none is left to take
 * back.  A single-copy job is the case of a quorum of one and no answers.
 *
 * The caller holds the job's lock.  The row is always updated, so that above
 * READ COMMITTED a rival fails instead of counting from an old snapshot.
 */
#include "postgres.h"

#include "engine/copies.h"
#include "engine/queues.h"
#include "engine/quorum.h"
#include "engine/settling/finish.h"
#include "engine/settling/requeue.h"
#include "settings.h"
#include "store/store.h"

/* The job's copies that are queued or leased, given that one has just ended. */
static int
requeue_count_outstanding(const Job *job, const Queue *queue)
{
	if (!job_has_several_copies(job))
		return 0;

	store_refresh();
	return copies_count(queue->queue_key, (Position){job->place, job->job_id}) +
		   list_length(lease_list_of_jobs(&job->job_id, 1));
}

/* Why the job may have no more copies, or NULL if it may. */
static const char *
requeue_exhaustion(const Job *job, const Queue *queue, const Votes *votes, int outstanding)
{
	int32 max_attempts = job->max_attempts ? job->max_attempts : queue->policy.max_attempts;
	int	  answers = list_length(votes->answers);

	if (job->failures >= max_attempts)
		return job->error != NULL ? job->error : "the node reported a failure";
	if (job->expiries >= settings.max_expiries)
		return psprintf("the lease expired %d times, which is fairsched.max_expiries", job->expiries);
	/* Nobody asked for a spot check, so it may always have its tie-breaker. */
	if (job->spot_checked)
		max_attempts = Max(max_attempts, job->failures + 3);
	if (answers > votes->agreeing && (int64) job->failures + answers + outstanding >= max_attempts)
		return psprintf("no quorum: the answers disagree, with at most %d of %d equal and %d needed",
						votes->agreeing, answers, job->quorum);
	return NULL;
}

/* Stores the job, and completes it, fails it or lends it again from ready_at.  Adds to the verdicts. */
List *
requeue_advance(Job *job, TimestampTz ready_at, TimestampTz now, List *verdicts)
{
	const Queue *queue = queues_fetch(job->queue);
	int			 outstanding = requeue_count_outstanding(job, queue);
	Votes		 votes = votes_count(job);
	int			 wanted = job->quorum - votes.agreeing - outstanding;
	const char	*exhaustion = wanted > 0 ? requeue_exhaustion(job, queue, &votes, outstanding) : NULL;

	Assert(job_is_locked(job));
	if (votes.leader != NULL && votes.agreeing >= job->quorum)
		return finish_job(job, JOB_COMPLETED, &votes, now, verdicts);

	if (exhaustion == NULL)
		copies_add(job, queue->queue_key, wanted, ready_at, now);
	else
	{
		/* Copies that nodes hold cannot be taken back from here; the last to end fails the job. */
		job->error = exhaustion;
		if (outstanding > 0)
			outstanding -=
				copies_withdraw(queue->queue_key, (Position){job->place, job->job_id}, LockWaitSkip);
	}

	if (exhaustion != NULL && outstanding == 0)
		return finish_job(job, JOB_FAILED, &votes, now, verdicts);
	job_update(job);
	return verdicts;
}

/*
 * Ends a spot check whose copy has long been ready, with no other account to
 * take it.  A lone answer stands, as it would have unchecked.  Adds to the verdicts.
 */
List *
requeue_abandon_check(Job *job, TimestampTz now, List *verdicts)
{
	const Queue *queue = queues_fetch(job->queue);
	int			 outstanding = requeue_count_outstanding(job, queue);
	Votes		 votes = votes_count(job);
	List		*ready = copy_list(COPY_READY, queue->queue_key, (Position){job->place, job->job_id});

	Assert(job_is_locked(job));
	if (queue->paused || votes.leader == NULL || outstanding != 1 || ready == NIL ||
		now - ((Copy *) linitial(ready))->ready_at < clock_from_ms(settings.offline_after) ||
		!copy_delete(COPY_READY, linitial(ready), LockWaitSkip))
		return verdicts;

	job->quorum = list_length(votes.answers) == 1 ? 1 : job->quorum;
	job->spot_checked = job->quorum > 1;
	if (job->quorum == 1)
		return finish_job(job, JOB_COMPLETED, &votes, now, verdicts);

	job->error = "no quorum: a spot check found that the answers disagree, and no other account came";
	return finish_job(job, JOB_FAILED, &votes, now, verdicts);
}
