/*
 * votes.c
 *     The answers to a job whose answers must agree.
 *
 * Answers that agree form a camp.  They are compared by digest, so a result is
 * read when it is given and again only if it wins.
 */
#include "postgres.h"

#include "engine/quorum.h"
#include "engine/settling/digest.h"
#include "engine/settling/votes.h"
#include "store/store.h"
#include "store/usage.h"

/* Needs no lock on the job. */
void
votes_cast(const Job *job, const Lease *lease, Datum result)
{
	Assert(job_needs_agreement(job) || lease->may_race);
	answer_insert(lease, result, digest_of(result), job->spot_checked);
}

static bool
votes_agree(const Answer *a, const Answer *b)
{
	return memcmp(a->digest.data, b->digest.data, UUID_LEN) == 0;
}

/* An answer that was stored by version 0.1.0 has no digest. */
static void
votes_add_missing_digests(const List *answers)
{
	static const Answer none;
	bool				added = false;
	ListCell		   *cell;

	foreach(cell, answers)
	{
		Answer *answer = lfirst(cell);

		if (!votes_agree(answer, &none))
			continue;
		answer->digest = digest_of(answer->result);
		answer_update(answer);
		added = true;
	}
	if (added)
		store_refresh();
}

/* The answers from `first` on that agree with that one. */
static int
votes_count_camp(const List *answers, int first)
{
	int count = 0;

	for (int i = first; i < list_length(answers); i++)
		count += votes_agree(list_nth(answers, i), list_nth(answers, first));
	return count;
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
	Votes votes = {answer_list(job->job_id)};

	Assert(job_is_locked(job));
	if (!job_needs_agreement(job))
		return votes_of_race(votes.answers);
	votes_add_missing_digests(votes.answers);

	/* A camp that begins later would be too small to lead. */
	for (int first = 0; first < list_length(votes.answers) - votes.agreeing; first++)
	{
		int camp = votes_count_camp(votes.answers, first);

		if (camp > votes.agreeing)
		{
			votes.leader = list_nth(votes.answers, first);
			votes.agreeing = camp;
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
		return votes_agree(answer, votes->leader) ? OUTCOME_COMPLETED : OUTCOME_OUTVOTED;

	/* An answer that no other contradicts has not failed, though its job has. */
	return state == JOB_FAILED && votes->agreeing < list_length(votes->answers) ? OUTCOME_FAILED
																				: OUTCOME_CANCELLED;
}

/*
 * Deletes the answers of a job that has finished, and logs what became of each.
 * Nobody is judged on answers that were never confirmed.
 */
void
votes_close(const Job *job, const Votes *votes, JobEnd state, Verdicts *verdicts)
{
	List	 *log = votes->answers == NIL ? NIL : lease_log_of_job(job->job_id);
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
		if (state == JOB_COMPLETED && lease->outcome != OUTCOME_SUPERSEDED)
			verdicts_add(verdicts, lease);
	}
	foreach(cell, votes->answers)
		answer_delete(lfirst(cell));
}
