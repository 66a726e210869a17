/*
 * bar.c
 *     Why a node may not have a particular job.
 */
#include "postgres.h"

#include "engine/leasing/bar.h"
#include "engine/limits.h"
#include "engine/quorum.h"
#include "engine/settling/claim.h"
#include "engine/settling/conduct.h"
#include "shared/seat.h"

/* A node that changes its account is still the same node. */
bool
bar_is_kin(const NodeRow *node, int32 node_key, const char *account)
{
	return node_key == node->node_key || strcmp(account, node->account) == 0;
}

/* Does the node's account have a copy of this job already?  Appends the keys of the nodes that do. */
static Bar
bar_by_copies(const NodeRow *node, const Job *job, List **keys)
{
	List	 *rows = answer_list(job->job_id);
	ListCell *cell;

	foreach(cell, rows)
	{
		const Answer *answer = lfirst(cell);

		if (bar_is_kin(node, answer->node_key, answer->account))
			return BAR_ANSWERED_IT;
		*keys = lappend_int(*keys, answer->node_key);
	}

	rows = lease_list_of_jobs(&job->job_id, 1);
	foreach(cell, rows)
	{
		const Lease *lease = lfirst(cell);

		if (bar_is_kin(node, lease->node_key, lease->account))
			return BAR_HOLDS_A_COPY;
		*keys = lappend_int(*keys, lease->node_key);
	}
	return BAR_NONE;
}

/* Has the queue lately heard from a node that has neither failed the job nor a copy of it? */
static bool
bar_has_other_takers(const Taker *taker, Defeated defeated, const List *with_copies)
{
	int	   count = defeated.count + list_length(with_copies);
	int32 *keys = palloc(count * sizeof(int32));

	for (int i = 0; i < count; i++)
		keys[i] = i < defeated.count ? defeated.keys[i] : list_nth_int(with_copies, i - defeated.count);
	return seat_others_heard(taker->board, keys, count,
							 taker->now - clock_micros(taker->queue->policy.max_hold));
}

/* Suspects are kept apart, or a deadly one would use up the expiries of those that are lent with it. */
static bool
bar_holds_a_suspect(const NodeRow *node)
{
	List	 *leases = node->in_flight > 0 ? lease_list_of_node(node->node_key, node->in_flight) : NIL;
	ListCell *cell;

	foreach(cell, leases)
	{
		const Lease *lease = lfirst(cell);
		Job			 job;

		if (lease->attempt > BAR_SUSPECT_EXPIRIES && job_find(lease->job_id, &job) && bar_is_suspect(&job))
			return true;
	}
	return false;
}

/* A claim that the job's input is at fault is for another account to check. */
static bool
bar_made_the_claim(const Taker *taker, const Job *job)
{
	return job->claims > 0 && bar_is_kin(taker->node, job->claim_node_key, job->claim_account) &&
		   claim_may_be_checked(job, taker->now);
}

/*
 * A retry is left to other nodes while any is about, so that one bad node
 * cannot use up a job and a fleet of one still works.  After a rejection others
 * get max_hold to turn up.  Where copies are out they get no longer than that,
 * since those who are about may be of the same accounts.
 */
Bar
bar_of(const Taker *taker, const Job *job, TimestampTz ready_since)
{
	const Policy *policy = &taker->queue->policy;
	Defeated	  defeated = conduct_defeated(job->failed_by);
	double		  waited = clock_seconds(taker->now - ready_since);
	List		 *with_copies = NIL;
	Bar	   bar = job_has_several_copies(job) ? bar_by_copies(taker->node, job, &with_copies) : BAR_NONE;
	double longest = with_copies != NIL ? policy->max_hold : policy->offline_after;

	if (limits_has_expired(job, taker->now))
		return BAR_EXPIRED;
	if (taker->leaf != NULL)
		return leaf_may_have(taker->leaf, taker->queue, job, taker->now - ready_since) ? BAR_NONE
																					   : BAR_HOLDS_A_COPY;
	if (bar != BAR_NONE)
		return bar;
	if (bar_is_suspect(job) && bar_holds_a_suspect(taker->node))
		return BAR_HOLDS_A_SUSPECT;
	if (waited < longest && bar_made_the_claim(taker, job))
		return BAR_FAILED_IT;
	if (!conduct_includes(defeated, taker->node->node_key))
		return BAR_NONE;
	if (job->rejections > 0 && waited < policy->max_hold)
		return BAR_FAILED_IT;
	if (waited >= longest)
		return BAR_NONE;
	return bar_has_other_takers(taker, defeated, with_copies) ? BAR_FAILED_IT : BAR_NONE;
}

/* Looks again at what depends on the job's other copies.  The answer stays true while the caller holds its lock. */
bool
bar_by_other_copies(const Taker *taker, const Job *job, TimestampTz ready_since)
{
	List *with_copies = NIL;

	Assert(job_is_locked(job));
	return bar_by_copies(taker->node, job, &with_copies) != BAR_NONE ||
		   (taker->leaf != NULL && !leaf_may_have(taker->leaf, taker->queue, job, taker->now - ready_since));
}
