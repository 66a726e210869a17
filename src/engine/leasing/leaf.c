/*
 * leaf.c
 *     How a leaf's request for work differs from that of a node.
 *
 * A leaf is another server, which lends the jobs on to its own nodes: see src/cluster/.
 * It takes a job whole, with every copy of a quorum, and its leases have no deadline.
 * They last for as long as the leaf keeps in touch, so holding them costs nothing.
 */
#include "postgres.h"

#include "bounds.h"
#include "engine/copies.h"
#include "engine/dependencies/inputs.h"
#include "engine/leasing/leaf.h"
#include "engine/leasing/printed.h"
#include "engine/quorum.h"
#include "engine/settling/votes.h"
#include "store/checkpoint.h"
#include "store/deferred.h"
#include "store/store.h"

/* Replaces what the leaf's row says of it. */
void
leaf_describe(const LeafAsk *leaf, TurnAsker *asker)
{
	asker->weight = leaf->weight;
	asker->free_slots = leaf->bytes_left > 0 ? Min(asker->free_slots, leaf->wanted) : 0;
	asker->is_leaf = true;
}

bool
leaf_shuns(const LeafAsk *leaf, const char *project)
{
	ListCell *cell;

	foreach(cell, leaf->shunned)
	{
		if (strcmp(lfirst(cell), project) == 0)
			return true;
	}
	return false;
}

/*
 * A leaf with one account could only give a rejected job to that account again.  A
 * quorum that this server's own nodes have begun is left to them, until they seem gone.
 * For a job with several copies, the answer stays true while the caller holds its lock.
 */
bool
leaf_may_have(const LeafAsk *leaf, const Queue *queue, const Job *job, Duration waited)
{
	bool held_long = waited >= clock_micros(queue->policy.max_hold);

	if (job->quorum > leaf->accounts || (job->rejections > 0 && leaf->accounts == 1 && !held_long))
		return false;
	if (!job_has_several_copies(job))
		return true;
	return lease_list_of_jobs(&job->job_id, 1) == NIL && deferred_endings_of_job(job->job_id) == NIL &&
		   copies_list(COPY_SCHEDULED, queue->queue_key, job) == NIL &&
		   (held_long || answer_list(job->job_id) == NIL);
}

/* It will be handed one of the checkpoints at most. */
static void
leaf_count_bytes(LeafAsk *leaf, const Job *job)
{
	Datum	  inputs = inputs_of_job(job);
	List	 *saved = job->copies > job->quorum ? checkpoint_list_of_job(job->job_id) : NIL;
	int64	  bytes = printed_size(job->payload) + printed_size(inputs);
	ListCell *cell;

	foreach(cell, saved)
		bytes += printed_size(((const Checkpoint *) lfirst(cell))->checkpoint);
	leaf->bytes_left -= bytes;
	leaf->has_inputs |= inputs != (Datum) 0;
	leaf->has_too_large |= bytes > PRINTED_MAX_BYTES;
}

/* For a lease that is yet to be stored, on a copy that has been claimed. */
void
leaf_take(LeafAsk *leaf, const Queue *queue, const Job *job, Lease *lease)
{
	lease->lease_duration = clock_micros(LIMIT_LEASE_SECONDS);
	lease->deadline = lease->assigned_at + lease->lease_duration;
	lease->in_quorum = lease->may_race = false;
	leaf->wanted--;
	leaf_count_bytes(leaf, job);

	if (job_needs_agreement(job))
	{
		Votes votes;

		store_refresh();
		copies_withdraw(queue->queue_key, job, LockWaitBlock);
		votes = votes_count(job);
		votes_close(job, &votes, JOB_CANCELLED, NULL);
	}
}
