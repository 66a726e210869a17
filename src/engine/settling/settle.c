/*
 * settle.c
 *     Ends leases, for whatever reason.
 *
 * Whoever deletes the lease's row has ended it, and a caller that comes second
 * finds nothing to do.  Nodes are locked in the order of their keys, and then
 * leases are deleted in the order of their jobs.
 *
 * A job's lock may be held by another node, so it is only tried.  The lease ends
 * in any case, and what that means for the job is deferred.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/contention.h"
#include "engine/handover.h"
#include "engine/nodes.h"
#include "engine/queues.h"
#include "engine/rights.h"
#include "engine/settling/claim.h"
#include "engine/settling/conduct.h"
#include "engine/settling/finish.h"
#include "engine/settling/requeue.h"
#include "engine/settling/review.h"
#include "engine/settling/settle.h"
#include "shared/effects.h"
#include "shared/roster.h"
#include "shared/waiter.h"
#include "store/checkpoint.h"
#include "store/deferred.h"
#include "store/store.h"
#include "store/usage.h"
#include "store/watch.h"

/* A locked node, which is stored once however many of its leases end. */
typedef struct Party
{
	NodeRow		 node;
	bool		 changed;
	const Queue *queue; /* of its last lease; NULL if a restore has yet to bring it */
	double		 mean_cost;
} Party;

/* The lease may have been read before any lock was taken. */
Ending *
settle_add(Settlement *settlement, Lease *lease, Outcome outcome, Datum result, const char *error)
{
	Ending *ending = palloc(sizeof(Ending));

	*ending = (Ending){lease, outcome, result, error};
	settlement->endings = lappend(settlement->endings, ending);
	return ending;
}

static int
settle_compare_nodes(const ListCell *a, const ListCell *b)
{
	int32 first = ((const Ending *) lfirst(a))->lease->node_key;
	int32 second = ((const Ending *) lfirst(b))->lease->node_key;

	return (first > second) - (first < second);
}

static int
settle_compare_jobs(const ListCell *a, const ListCell *b)
{
	return lease_order(((const Ending *) lfirst(a))->lease, ((const Ending *) lfirst(b))->lease);
}

static Party *
settle_lock_node(Settlement *settlement, const Lease *lease)
{
	Party *party = palloc0(sizeof(Party));

	if (!nodes_find(lease->node_id, lease->node_key, &party->node))
		return NULL;
	if (settlement->mode == SETTLE_FOR_NODES)
		rights_require(party->node.owner, "node", lease->node_id);
	if (!node_lock(&party->node, settlement->mode == SETTLE_IF_FREE ? LockWaitSkip : LockWaitBlock))
		return NULL;

	settlement->parties = lappend(settlement->parties, party);
	return party;
}

/* Locks the nodes, and leaves the endings in the order of their jobs. */
void
settle_lock(Settlement *settlement, SettleMode mode)
{
	const Ending *previous = NULL;
	ListCell	 *cell;

	settlement->mode = mode;
	list_sort(settlement->endings, settle_compare_nodes);
	foreach(cell, settlement->endings)
	{
		Ending *ending = lfirst(cell);

		if (previous != NULL && previous->lease->node_key == ending->lease->node_key)
			ending->party = previous->party;
		else
			ending->party = settle_lock_node(settlement, ending->lease);
		previous = ending;
	}
	list_sort(settlement->endings, settle_compare_jobs);
}

/* The project pays for the time that nodes spent on its job, but not for time that a node kept it in vain. */
static void
settle_charge_project(const Queue *queue, const Lease *lease)
{
	bool	 in_vain = lease->outcome == OUTCOME_EXPIRED || lease->outcome == OUTCOME_SUPERSEDED;
	SplitEnd end = lease->answered || lease->outcome == OUTCOME_FAILED ? SPLIT_DONE
				   : in_vain										   ? SPLIT_LOST
				   : lease->outcome == OUTCOME_RELEASED				   ? SPLIT_RETURNED
																	   : SPLIT_STOPPED;

	if (queue == NULL)
		return;
	effects_note_lease_end(queue->queue_key, lease->project_key, end, lease_time_spent(lease));
	if (queue->policy.backup_after > 0)
		nodes_note_run(lease, queue);
}

/* Tells the rules that share out work.  A node that ends its own lease is there, and has done the work. */
static void
settle_note_work(Party *party, const Lease *lease, bool by_the_node)
{
	TurnWork work = nodes_work(&party->node);

	if (party->queue == NULL || strcmp(party->queue->queue, lease->queue) != 0)
	{
		party->queue = queue_find(lease->queue);
		if (by_the_node)
			party->mean_cost = nodes_touch(&party->node, party->queue, lease->ended_at);
	}
	settle_charge_project(party->queue, lease);
	if (party->queue == NULL || lease->outcome == OUTCOME_RELEASED)
		return;

	if (party->queue->policy.patience > 0)
		nodes_note_finish(&party->node, party->queue, lease->ended_at - lease->assigned_at);
	if (by_the_node)
	{
		turn_work_finish(&party->queue->policy, &work, lease->cost, party->mean_cost,
						 clock_seconds(lease->ended_at));
		nodes_set_work(&party->node, &work);
	}
}

static void
settle_write_log(Settlement *settlement)
{
	lease_log_all(settlement->log);
	settlement->log = NIL;
}

static bool
settle_lock_job(Settlement *settlement, Job *job)
{
	while (!job_lock(job, LockWaitSkip))
	{
		if (!contention_pause(&settlement->pauses_left))
			return false;
	}
	return true;
}

/*
 * Locks the job of a lease that may race, before the lease is touched, so that the loser
 * mostly finds its own ended.  Returns true if it has the job to itself.
 */
static bool
settle_is_unrivalled(Settlement *settlement, const Lease *lease)
{
	Job job;

	store_refresh();
	return job_find(lease->job_id, &job) && settle_lock_job(settlement, &job) && !job.raced;
}

/* Everything but a success that finishes the job, which is spared the job's row altogether. */
static void
settle_with_job(Settlement *settlement, Ending *ending)
{
	Lease	*lease = ending->lease;
	NodeRow *node = &ending->party->node;
	Job		 job;
	bool	 locked;

	store_refresh();
	if (!job_find(lease->job_id, &job))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("job %lld is leased but does not exist", (long long) lease->job_id),
						errhint("If the database is being restored, wait for the restore to end.")));

	/* Before the lock, whose fresh snapshot must show these changes. */
	if (lease->outcome == OUTCOME_FAILED)
		handover_note_failure(lease);
	if (lease->outcome == OUTCOME_PENDING)
		votes_cast(&job, lease, ending->result);
	if (lease->in_quorum || lease->outcome == OUTCOME_PENDING)
		settle_write_log(settlement);
	locked = settle_lock_job(settlement, &job);

	if (lease->outcome == OUTCOME_EXPIRED)
		ending->needs_review = conduct_expiry(node, &job, lease);
	else if (lease->outcome == OUTCOME_FAILED && settlement->mode != SETTLE_FOR_LEAF)
		ending->needs_review = conduct_failure(node, &job, lease);
	else if (!lease->answered)
		conduct_blameless(lease);
	if (lease->outcome == OUTCOME_PENDING || lease->outcome == OUTCOME_FAILED)
		roster_step_out(node->node_id, node->node_key);

	if (locked)
		requeue_advance(&job, lease, lease->ended_at, &settlement->verdicts);
	else
		deferred_insert_ending(lease);
}

/* A job's answers and log may be long, and a call may end 100,000 leases. */
static void
settle_with_job_in_context(Settlement *settlement, Ending *ending)
{
	MemoryContext caller = CurrentMemoryContext;

	if (settlement->job_context == NULL)
		settlement->job_context = AllocSetContextCreate(caller, "fairsched job", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(settlement->job_context);
	settle_with_job(settlement, ending);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(settlement->job_context);
}

static void
settle_end(Settlement *settlement, Ending *ending, TimestampTz now)
{
	Lease *lease = ending->lease;
	Party *party = ending->party;

	Assert(node_is_locked(&party->node));
	lease->ended_at = Max(now, lease->assigned_at);
	lease->answered = ending->outcome == OUTCOME_COMPLETED;
	lease->outcome =
		lease->answered && (lease->in_quorum || ending->in_race) ? OUTCOME_PENDING : ending->outcome;
	lease->error = ending->error;
	lease->worked = ending->worked;
	lease->claim_account = ending->permanent ? lease->account : NULL;
	settlement->log = lappend(settlement->log, lease);
	settlement->deltas = usage_count_ended(settlement->deltas, &party->node, lease);

	party->changed = true;
	party->node.in_flight--;
	settle_note_work(party, lease, settlement->mode == SETTLE_FOR_NODES);
	if (lease->answered)
		ending->needs_review = conduct_answer(&party->node, lease);
	if (lease->outcome == OUTCOME_COMPLETED)
		claim_check_success(lease, &settlement->verdicts);
	if (lease->outcome == OUTCOME_COMPLETED && lease->may_race)
		watch_delete_of_job(lease->job_id);
	if (lease->outcome == OUTCOME_COMPLETED && lease->has_checkpoint)
	{
		/* The snapshot may be older than the node's lock. */
		store_refresh();
		checkpoint_delete_of_job(lease->job_id);
	}

	if (lease->outcome == OUTCOME_COMPLETED)
		settlement->results = lappend(settlement->results, finish_result_of(lease, ending->result));
	else
		settle_with_job_in_context(settlement, ending);
}

static void
settle_review(const Settlement *settlement)
{
	ListCell *cell;

	foreach(cell, settlement->endings)
	{
		const Ending *ending = lfirst(cell);

		if (ending->needs_review)
			review_project((Venue){ending->lease->queue, ending->lease->project_key});
	}
}

/* Ends those of the leases that are still open, and returns their number. */
int
settle_run(Settlement *settlement)
{
	TimestampTz now = GetCurrentTimestamp();
	int			ended = 0;
	ListCell   *cell;

	settlement->verdicts = (Verdicts){CurrentMemoryContext};
	settlement->pauses_left = CONTENTION_PAUSES;
	foreach(cell, settlement->endings)
	{
		Ending *ending = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (ending->lease->may_race && ending->party != NULL && ending->outcome == OUTCOME_COMPLETED)
			ending->in_race = !settle_is_unrivalled(settlement, ending->lease);
		ending->done =
			ending->party != NULL && (settlement->mode == SETTLE_FOR_LEAF ? lease_try_delete(ending->lease)
																		  : lease_delete(ending->lease));
		if (ending->done)
			settle_end(settlement, ending, now);
		ended += ending->done;
	}
	settle_write_log(settlement);
	usage_insert_all(settlement->deltas);
	finish_all(settlement->results);

	foreach(cell, settlement->parties)
	{
		Party *party = lfirst(cell);

		if (!party->changed)
			continue;
		node_update(&party->node);
		waiter_note_node(party->node.node_key);
	}
	verdicts_deliver(&settlement->verdicts);
	settle_review(settlement);
	if (settlement->job_context != NULL)
		MemoryContextDelete(settlement->job_context);
	store_refresh();
	return ended;
}

/*
 * Ends a lease that is no longer wanted, without its node's lock.  The caller holds
 * the job's, and sees to the job.  Returns false if another transaction has the lease
 * or has ended it.
 */
bool
settle_take_back(Lease *lease, Outcome outcome, Verdicts *verdicts)
{
	TimestampTz now = GetCurrentTimestamp();

	Assert(outcome == OUTCOME_CANCELLED || outcome == OUTCOME_SUPERSEDED);
	if (!lease_try_delete(lease))
		return false;

	lease->ended_at = Max(now, lease->assigned_at);
	lease->outcome = outcome;
	lease_log_all(list_make1(lease));
	settle_charge_project(queue_find(lease->queue), lease);
	usage_insert_all(usage_count_ended(NIL, NULL, lease));
	conduct_blameless(lease);
	verdicts_add(verdicts, lease);
	return true;
}
