/*
 * votes.c
 *     The answers to a job whose answers must agree.
 *
 * Answers that agree form a camp.  The caller holds the job's lock.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "engine/quorum.h"
#include "engine/settling/conduct.h"
#include "engine/settling/votes.h"
#include "store/store.h"
#include "store/usage.h"

static bool
votes_agree(const Answer *a, const Answer *b)
{
	if (!a->result || !b->result)
		return !a->result && !b->result;
	return DatumGetBool(DirectFunctionCall2(jsonb_eq, a->result, b->result));
}

static int
votes_count_camp(const List *answers, const Answer *member)
{
	int		  count = 0;
	ListCell *cell;

	foreach(cell, answers)
		count += votes_agree(lfirst(cell), member);
	return count;
}

Votes
votes_count(const Job *job)
{
	Votes	  votes = {job_needs_agreement(job) ? answer_list(job->job_id) : NIL};
	ListCell *cell;

	Assert(job_is_locked(job) && store_is_fresh());
	foreach(cell, votes.answers)
	{
		int camp = votes_count_camp(votes.answers, lfirst(cell));

		if (camp > votes.agreeing)
		{
			votes.leader = lfirst(cell);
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
votes_outcome(const Votes *votes, const Answer *answer, JobEnd state)
{
	if (state == JOB_COMPLETED)
		return votes_agree(answer, votes->leader) ? OUTCOME_COMPLETED : OUTCOME_OUTVOTED;
	return state == JOB_FAILED ? OUTCOME_FAILED : OUTCOME_CANCELLED;
}

/*
 * Deletes the answers of a job that has finished, and logs what became of each.
 * Nobody is judged on answers that were never confirmed.  Adds to the verdicts.
 */
List *
votes_close(const Job *job, const Votes *votes, JobEnd state, List *verdicts)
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

		usage_revise_lease(lease, votes_outcome(votes, answer, state), NULL);
		if (state == JOB_COMPLETED)
			verdicts = conduct_add_verdict(verdicts, lease);
	}
	foreach(cell, votes->answers)
		answer_delete(lfirst(cell));
	return verdicts;
}
