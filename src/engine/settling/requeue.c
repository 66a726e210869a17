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

#include "utils/builtins.h"

#include "engine/settling/conduct.h"
#include "engine/copies.h"
#include "engine/settling/requeue.h"
#include "engine/queues.h"
#include "settings.h"
#include "store/store.h"

typedef struct Votes
{
	List		 *answers;
	const Answer *leader; /* one of the largest camp */
	int			  agreeing;
	int			  outstanding; /* copies queued or leased */
} Votes;

static bool
requeue_agree(const Answer *a, const Answer *b)
{
	if (!a->result || !b->result)
		return !a->result && !b->result;
	return DatumGetBool(DirectFunctionCall2(jsonb_eq, a->result, b->result));
}

static int
requeue_count_camp(const List *answers, const Answer *member)
{
	int		  count = 0;
	ListCell *cell;

	foreach(cell, answers)
		count += requeue_agree(lfirst(cell), member);
	return count;
}

static Votes
requeue_count_votes(const Job *job, const Queue *queue)
{
	Votes	  votes = {0};
	ListCell *cell;

	if (job->quorum == 1)
		return votes;

	store_refresh();
	votes.answers = answer_list(job->job_id);
	votes.outstanding = copies_count(queue->queue_key, (Position){job->place, job->job_id}) +
						list_length(lease_list_of_jobs(&job->job_id, 1));
	foreach(cell, votes.answers)
	{
		int camp = requeue_count_camp(votes.answers, lfirst(cell));

		if (camp > votes.agreeing)
		{
			votes.leader = lfirst(cell);
			votes.agreeing = camp;
		}
	}
	return votes;
}

JobResult *
requeue_result(int64 job_id, const char *stream, JobEnd state, TimestampTz now)
{
	JobResult *result = palloc(sizeof(JobResult));

	*result = (JobResult){.job_id = job_id, .finished_at = now, .in_stream = stream != NULL, .state = state};
	return result;
}

/* Deletes the answers, and logs for each whether it was the winner's; without one, as `otherwise`. */
static List *
requeue_close_answers(const Job *job, const List *answers, const Answer *winner, Outcome otherwise,
					  List *verdicts)
{
	List	 *log = answers == NIL ? NIL : lease_log_of_job(job->job_id);
	ListCell *answer_cell;
	ListCell *lease_cell;

	foreach(answer_cell, answers)
	{
		const Answer *answer = lfirst(answer_cell);

		foreach(lease_cell, log)
		{
			Lease *lease = lfirst(lease_cell);

			if (lease->assignment_id != answer->assignment_id)
				continue;
			lease_log_revise(lease, winner && requeue_agree(answer, winner) ? OUTCOME_COMPLETED : otherwise,
							 NULL);
			if (winner != NULL)
				verdicts = conduct_add_verdict(verdicts, lease);
		}
	}
	foreach(answer_cell, answers)
		answer_delete(lfirst(answer_cell));
	return verdicts;
}

/* The job finished with its last answer.  Retention relies on the two times being equal. */
static List *
requeue_complete(Job *job, const Votes *votes, List *verdicts)
{
	JobResult *result = requeue_result(job->job_id, job->stream, JOB_COMPLETED, 0);
	ListCell  *cell;

	foreach(cell, votes->answers)
		result->finished_at = Max(result->finished_at, ((const Answer *) lfirst(cell))->answered_at);

	result->result = votes->leader->result;
	job_insert_results(list_make1(result));
	job_update(job);
	return requeue_close_answers(job, votes->answers, votes->leader, OUTCOME_OUTVOTED, verdicts);
}

/* Finishes a job that has no copy outstanding.  Nobody is blamed for answers that were never confirmed. */
void
requeue_give_up(Job *job, JobEnd state, TimestampTz now)
{
	JobResult *result = requeue_result(job->job_id, job->stream, state, now);
	List	  *answers = job->quorum > 1 ? answer_list(job->job_id) : NIL;

	result->error = state == JOB_FAILED ? job->error : NULL;
	job_insert_results(list_make1(result));
	job->attempts += state == JOB_FAILED && answers != NIL;
	job_update(job);
	requeue_close_answers(job, answers, NULL, state == JOB_FAILED ? OUTCOME_FAILED : OUTCOME_CANCELLED, NIL);
}

/* Why the job may have no more copies, or NULL if it may. */
static const char *
requeue_exhaustion(const Job *job, const Queue *queue, const Votes *votes)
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
	if (answers > votes->agreeing && (int64) job->failures + answers + votes->outstanding >= max_attempts)
		return psprintf("no quorum: the answers disagree, with at most %d of %d equal and %d needed",
						votes->agreeing, answers, job->quorum);
	return NULL;
}

/* Stores the job, and completes it, fails it or lends it again from ready_at.  Adds to the verdicts. */
List *
requeue_advance(Job *job, TimestampTz ready_at, TimestampTz now, List *verdicts)
{
	const Queue *queue = queues_fetch(job->queue);
	Votes		 votes = requeue_count_votes(job, queue);
	int			 wanted = job->quorum - votes.agreeing - votes.outstanding;
	const char	*exhaustion = wanted > 0 ? requeue_exhaustion(job, queue, &votes) : NULL;

	if (votes.leader != NULL && votes.agreeing >= job->quorum)
		return requeue_complete(job, &votes, verdicts);

	if (exhaustion == NULL)
		copies_add(job, queue->queue_key, wanted, ready_at, now);
	else
	{
		/* Copies that nodes hold cannot be taken back from here; the last to end fails the job. */
		job->error = exhaustion;
		if (votes.outstanding > 0)
			votes.outstanding -=
				copies_withdraw(queue->queue_key, (Position){job->place, job->job_id}, LockWaitSkip);
	}

	if (exhaustion != NULL && votes.outstanding == 0)
		requeue_give_up(job, JOB_FAILED, now);
	else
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
	Votes		 votes = requeue_count_votes(job, queue);
	List		*ready = copy_list(COPY_READY, queue->queue_key, (Position){job->place, job->job_id});

	if (queue->paused || votes.leader == NULL || votes.outstanding != 1 || ready == NIL ||
		now - ((Copy *) linitial(ready))->ready_at < clock_from_ms(settings.offline_after) ||
		!copy_delete(COPY_READY, linitial(ready), LockWaitSkip))
		return verdicts;

	job->quorum = list_length(votes.answers) == 1 ? 1 : job->quorum;
	job->spot_checked = job->quorum > 1;
	if (job->quorum == 1)
		return requeue_complete(job, &votes, verdicts);

	job->error = "no quorum: a spot check found that the answers disagree, and no other account came";
	requeue_give_up(job, JOB_FAILED, now);
	return verdicts;
}
