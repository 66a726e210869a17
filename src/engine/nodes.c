/*
 * nodes.c
 *     A node's row, as the policy and the protocol see it.
 */
#include "postgres.h"

#include "engine/nodes.h"
#include "engine/queues.h"
#include "engine/rights.h"
#include "policy/weight.h"
#include "settings.h"
#include "shared/board.h"
#include "shared/lookout.h"
#include "shared/roster.h"
#include "shared/seat.h"
#include "store/store.h"

static void
nodes_report_unknown(const char *node_id)
{
	ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("node \"%s\" is not registered", node_id),
					errhint("Call fairsched.register_node() first.")));
}

static NodeRow *
nodes_look_up(const char *node_id, bool to_renew)
{
	NodeRow *node = palloc(sizeof(NodeRow));

	if (!node_look_up(node_id, to_renew, node))
		nodes_report_unknown(node_id);
	rights_require(node->owner, "node", node_id);
	return node;
}

/* A node that the caller may act for, not locked. */
NodeRow *
nodes_fetch(const char *node_id)
{
	return nodes_look_up(node_id, false);
}

NodeRow *
nodes_fetch_to_renew(const char *node_id)
{
	return nodes_look_up(node_id, true);
}

/* Afterwards the row is current, and the caller sees all the node's leases. */
void
nodes_lock(NodeRow *node)
{
	if (!node_lock(node, LockWaitBlock))
		nodes_report_unknown(node->node_id);
	store_refresh();
}

/* The node that a lease went to, and not a later one of the same name. */
bool
nodes_find(const char *node_id, int32 node_key, NodeRow *node)
{
	return node_find(node_id, node) && node->node_key == node_key;
}

Health
nodes_health(const NodeRow *node, TimestampTz now)
{
	return health_of((HealthFacts){.disabled = node->disabled || node->account_disabled,
								   .unapproved = !node->approved && settings.require_approval,
								   .quarantined = now < node->quarantined_until,
								   .draining = node->draining,
								   .unhealthy = !node->healthy,
								   .on_probation = node->on_probation});
}

TurnWork
nodes_work(const NodeRow *node)
{
	return (TurnWork){.jobs = node->recent_jobs_count,
					  .load = node->recent_load,
					  .assigned_at = clock_seconds(node->last_assigned_at),
					  .last_cost = node->last_cost,
					  .cool_cost = node->cool_cost,
					  .cool_until = clock_seconds(node->cool_until)};
}

void
nodes_set_work(NodeRow *node, const TurnWork *work)
{
	node->recent_jobs_count = work->jobs;
	node->recent_load = work->load;
	node->last_assigned_at = clock_micros(work->assigned_at);
	node->last_cost = work->last_cost;
	node->cool_cost = work->cool_cost;
	node->cool_until = clock_micros(work->cool_until);
}

/* 0 if there is no limit; otherwise within the range that the policy can work with. */
static double
nodes_account_max_weight(const NodeRow *node)
{
	double limit = node->account_max_weight > 0 ? node->account_max_weight : settings.max_account_weight;

	return limit > 0 ? Min(Max(limit, 1e-6), 1e6) : 0;
}

/* It may have no free slot. */
TurnAsker
nodes_asker(const NodeRow *node, TimestampTz now)
{
	return (TurnAsker){.work = nodes_work(node),
					   .weight = weight_of(settings_policy(), node->capacity, node->reputation),
					   .free_slots =
						   health_slots(nodes_health(node, now), node->max_in_flight) - node->in_flight,
					   .in_flight = node->in_flight,
					   .account_max_weight = nodes_account_max_weight(node)};
}

/* Notes a call from the node, and finds or makes its seat at the queue, which may be NULL. */
SeatRef
nodes_seat(const NodeRow *node, const Queue *queue, TimestampTz now)
{
	return roster_hear(node->node_id, node->node_key, node->tid, queue == NULL ? 0 : queues_board(queue),
					   now);
}

/* Notes that a node is at work on a queue's jobs, and returns their mean cost. */
double
nodes_touch(const NodeRow *node, const Queue *queue, TimestampTz now)
{
	SeatRef seat = nodes_seat(node, queue, now);

	return seat_touch(&seat, weight_of(settings_policy(), node->capacity, node->reputation), now);
}

/* Tells a queue with patience how long one of its jobs kept the node busy.  This is no word from the node. */
void
nodes_note_finish(const NodeRow *node, const Queue *queue, Duration held)
{
	SeatRef seat = roster_find_seat(node->node_id, node->node_key, board_find(queue->queue_key));

	seat_note_finish(&seat, held);
}

/* Tells a queue with backups how long a lease has run.  One that began from a checkpoint says nothing. */
void
nodes_note_run(const Lease *lease, const Queue *queue)
{
	BoardId board = board_find(queue->queue_key);
	SeatRef seat;

	if (lease->resumed ||
		(!lease->answered && lease->outcome != OUTCOME_EXPIRED && lease->outcome != OUTCOME_SUPERSEDED))
		return;
	seat = roster_find_seat(lease->node_id, lease->node_key, board);
	lookout_note_end(board, &seat, (Run){lease->project_key, lease->cost, lease->assigned_at},
					 lease->ended_at, lease->answered);
}
