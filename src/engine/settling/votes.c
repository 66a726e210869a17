/*
 * votes.c
 *     The answers to a job whose answers must agree.
 *
 * Answers that agree form a camp: see camps.c.  They are deleted when the job
 * finishes, but if they disagreed the submitter gets a copy of each.
 */
#include "postgres.h"

#include "engine/queues.h"
#include "engine/quorum.h"
#include "engine/settling/camps.h"
#include "engine/settling/digest.h"
#include "engine/settling/votes.h"
#include "store/dispute.h"
#include "store/usage.h"

/* Needs no lock on the job. */
void
votes_cast(const Job *job, const Lease *lease, Datum result)
{
	double tolerance = job_needs_agreement(job) ? queues_policy(job->queue)->tolerance : 0;

	Assert(job_needs_agreement(job) || lease->may_race);
	answer_insert(lease, result, digest_of(result), tolerance, job->spot_checked);
}

/* Where answers need not agree, the first stands alone. */
static Votes
votes_of_race(List *answers)
{
	Votes	  votes = {answers, .agreeing = answers != NIL};
	ListCell *cell;

	foreach(cell, answers)
	{
		const Answer *answer = lfirst(cell);

		if (votes.leader == NULL || answer->answered_at < votes.leader->answered_at)
			votes.leader = answer;
	}
	return votes;
}

/* This may refresh the snapshot, after it has read the answers. */
Votes
votes_count(const Job *job)
{
	Votes	  votes = {answer_list(job->job_id)};
	List	 *camps;
	ListCell *cell;

	Assert(job_is_locked(job));
	if (!job_needs_agreement(job))
		return votes_of_race(votes.answers);

	camps_place(votes.answers);
	camps = camps_list(votes.answers);
	foreach(cell, camps)
	{
		const Camp *camp = lfirst(cell);

		if (camp->size > votes.agreeing)
		{
			votes.leader = camp->founder;
			votes.agreeing = camp->size;
		}
	}
	return votes;
}

TimestampTz
votes_last_cast(const Votes *votes)
{
	TimestampTz last = DT_NOBEGIN;
	ListCell   *cell;

	Assert(votes->answers != NIL);
	foreach(cell, votes->answers)
		last = Max(last, ((const Answer *) lfirst(cell))->answered_at);
	return last;
}

static Outcome
votes_outcome(const Job *job, const Votes *votes, const Answer *answer, JobEnd state)
{
	if (state == JOB_COMPLETED && !job_needs_agreement(job))
		return answer == votes->leader ? OUTCOME_COMPLETED : OUTCOME_SUPERSEDED;
	if (state == JOB_COMPLETED)
		return camps_are_the_same(answer, votes->leader) ? OUTCOME_COMPLETED : OUTCOME_OUTVOTED;

	/* An answer that no other contradicts has not failed, though its job has. */
	return state == JOB_FAILED && votes->agreeing < list_length(votes->answers) ? OUTCOME_FAILED
																				: OUTCOME_CANCELLED;
}

/* A job that is done again after a dispute has had more copies than its quorum. */
static bool
votes_are_disputed(const Job *job, const Votes *votes)
{
	if (!job_needs_agreement(job) || votes->answers == NIL)
		return false;
	return votes->agreeing < list_length(votes->answers) ||
		   (job->copies > job->quorum && dispute_exists(job->job_id));
}

/*
 * Deletes the answers of a job that has finished, and logs what became of each.
 * Nobody is judged on answers that were never confirmed.
 */
void
votes_close(const Job *job, const Votes *votes, JobEnd state, Verdicts *verdicts)
{
	List	 *log = votes->answers == NIL ? NIL : lease_log_of_job(job->job_id);
	bool	  disputed = votes_are_disputed(job, votes);
	int		  next = 0;
	ListCell *cell;

	/* Both lists are in the order of assignments. */
	foreach(cell, votes->answers)
	{
		const Answer *answer = lfirst(cell);
		Lease		 *lease = NULL;

		while (next < list_length(log) &&
			   ((Lease *) list_nth(log, next))->assignment_id <= answer->assignment_id)
			lease = list_nth(log, next++);
		if (lease == NULL || lease->assignment_id != answer->assignment_id)
			continue;

		usage_revise_lease(lease, votes_outcome(job, votes, answer, state), NULL);
		if (disputed)
			dispute_insert(lease, answer->result);
		if (state == JOB_COMPLETED && lease->outcome != OUTCOME_SUPERSEDED)
			verdicts_add(verdicts, lease);
	}
	foreach(cell, votes->answers)
		answer_delete(lfirst(cell));
}
