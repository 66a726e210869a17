/*
 * settle.c
 *     Ends leases, for whatever reason.
 *
 * Everything that ends a lease comes through here, so there is one lock order:
 * nodes by key, then jobs by id.  Whoever deletes the lease's row has ended it,
 * and a caller that comes second finds nothing to do.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "engine/settling/conduct.h"
#include "engine/nodes.h"
#include "engine/settling/finish.h"
#include "engine/settling/requeue.h"
#include "engine/rights.h"
#include "engine/settling/settle.h"
#include "policy/backoff.h"
#include "settings.h"
#include "shared/roster.h"
#include "shared/waiter.h"
#include "store/secret.h"
#include "store/store.h"
#include "store/usage.h"

/* A locked node, which is stored once however many of its leases end. */
typedef struct Party
{
	NodeRow		node;
	bool		changed;
	const char *queue; /* of its last lease */
	double		mean_cost;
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

/* The node is there, and has done the work of the job whether or not it succeeded. */
static void
settle_note_work(Party *party, const Lease *lease)
{
	TurnWork work = nodes_work(&party->node);

	if (party->queue == NULL || strcmp(party->queue, lease->queue) != 0)
	{
		party->queue = lease->queue;
		party->mean_cost = nodes_touch(&party->node, lease->queue, lease->ended_at);
	}
	if (lease->outcome == OUTCOME_RELEASED)
		return;
	turn_work_finish(settings_policy(), &work, lease->cost, party->mean_cost, clock_seconds(lease->ended_at));
	nodes_set_work(&party->node, &work);
}

static void
settle_write_log(Settlement *settlement)
{
	lease_log_all(settlement->log);
	settlement->log = NIL;
}

/* Charges a setback to the job and the node.  Returns when the job may be lent again. */
static TimestampTz
settle_charge(Job *job, NodeRow *node, const Lease *lease)
{
	if (lease->outcome == OUTCOME_EXPIRED)
	{
		conduct_expiry(node, job, lease);
		job->attempts++;
		job->expiries++;
		job->error = "the lease expired";
	}
	else if (lease->outcome == OUTCOME_FAILED)
	{
		conduct_failure(node, job, lease);
		job->attempts++;
		job->failures++;
		job->error = lease->error;
		return lease->ended_at +
			   clock_micros(backoff_delay(settings_policy(), job->failures, secret_chance()));
	}
	return lease->ended_at;
}

/* Everything but the success of a single copy, which is spared the job's row altogether. */
static void
settle_with_job(Settlement *settlement, const Ending *ending)
{
	const Lease *lease = ending->lease;
	NodeRow		*node = &ending->party->node;
	TimestampTz	 ready_at;
	Job			 job;

	store_refresh();
	if (!job_find(lease->job_id, &job) || !job_lock(&job, LockWaitBlock))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("job %lld is leased but does not exist", (long long) lease->job_id),
						errhint("If the database is being restored, wait for the restore to end.")));

	ready_at = settle_charge(&job, node, lease);
	if (lease->outcome == OUTCOME_PENDING)
		answer_insert(lease, ending->result, job.spot_checked);
	if (lease->outcome == OUTCOME_PENDING || lease->outcome == OUTCOME_FAILED)
		roster_step_out(node->node_id, node->node_key);
	if (lease->in_quorum)
		settle_write_log(settlement);
	settlement->verdicts = requeue_advance(&job, ready_at, lease->ended_at, settlement->verdicts);
}

static void
settle_end(Settlement *settlement, const Ending *ending, TimestampTz now)
{
	Lease *lease = ending->lease;
	Party *party = ending->party;

	lease->ended_at = Max(now, lease->assigned_at);
	lease->answered = ending->outcome == OUTCOME_COMPLETED;
	lease->outcome = lease->answered && lease->in_quorum ? OUTCOME_PENDING : ending->outcome;
	lease->error = ending->error;
	settlement->log = lappend(settlement->log, lease);
	settlement->deltas = usage_count_ended(settlement->deltas, &party->node, lease);

	party->changed = true;
	party->node.in_flight--;
	if (settlement->mode == SETTLE_FOR_NODES)
		settle_note_work(party, lease);
	if (lease->answered)
		conduct_answer(&party->node, lease);

	if (lease->outcome == OUTCOME_COMPLETED)
		settlement->results = lappend(settlement->results, finish_result_of(lease, ending->result));
	else if (lease->outcome != OUTCOME_CANCELLED)
		settle_with_job(settlement, ending);
}

/* Ends those of the leases that are still open, and returns their number.  Cancelled jobs are left as they are. */
int
settle_run(Settlement *settlement)
{
	TimestampTz now = GetCurrentTimestamp();
	int			ended = 0;
	ListCell   *cell;

	foreach(cell, settlement->endings)
	{
		Ending *ending = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		ending->done = ending->party != NULL && lease_delete(ending->lease);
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
	conduct_deliver(settlement->verdicts);
	store_refresh();
	return ended;
}
