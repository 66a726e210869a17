/*
 * heartbeat.c
 *     A node's word that it is still there.
 */
#include "postgres.h"

#include "lib/qunique.h"

#include "engine/leasing/grant.h"
#include "engine/leasing/heartbeat.h"
#include "engine/limits.h"
#include "engine/nodes.h"
#include "engine/queues.h"
#include "shared/roster.h"
#include "shared/waiter.h"
#include "store/store.h"

/* Reading this many of a node's leases in a row costs about as much as finding one by its id. */
#define LEASES_PER_LOOKUP 4

static int
heartbeat_compare_ids(const void *a, const void *b)
{
	return memcmp(a, b, UUID_LEN);
}

/* The node's leases that the heartbeat names, in the order of jobs. */
static List *
heartbeat_find_leases(const Heartbeat *heartbeat, const NodeRow *node)
{
	pg_uuid_t *ids = heartbeat->lease_ids;
	int		   count;
	List	  *named = NIL;

	Assert(node_is_locked(node) && store_is_fresh());
	if (heartbeat->all_leases)
		return lease_list_of_node(node->node_key, node->in_flight);

	/* An id begins with its job's. */
	qsort(ids, heartbeat->count, UUID_LEN, heartbeat_compare_ids);
	count = (int) qunique(ids, heartbeat->count, UUID_LEN, heartbeat_compare_ids);

	if (node->in_flight <= count * LEASES_PER_LOOKUP)
	{
		List	 *held = lease_list_of_node(node->node_key, node->in_flight);
		ListCell *cell;

		foreach(cell, held)
		{
			if (bsearch(&((Lease *) lfirst(cell))->lease_id, ids, count, UUID_LEN, heartbeat_compare_ids))
				named = lappend(named, lfirst(cell));
		}
		return named;
	}

	for (int i = 0; i < count; i++)
	{
		Lease *lease = lease_find(&ids[i]);

		if (lease != NULL && lease->node_key == node->node_key)
			named = lappend(named, lease);
	}
	return named;
}

/*
 * A deadline never moves back.  It stays where it is while the job is being
 * cancelled, which may yet be rolled back.
 */
static void
heartbeat_extend(Lease *lease, const Policy *policy, TimestampTz now)
{
	Lease extended = *lease;

	extended.deadline = Min(now + lease->lease_duration, limits_lease_end(lease, policy));
	extended.renewed_at = now;
	if (extended.deadline > lease->deadline && extended.deadline > now && lease_update(&extended))
		*lease = extended;
}

static List *
heartbeat_extend_all(const Heartbeat *heartbeat, const NodeRow *node)
{
	TimestampTz	  now = GetCurrentTimestamp();
	List		 *leases = heartbeat_find_leases(heartbeat, node);
	List		 *good = NIL;
	const char	 *queue = NULL;
	const Policy *policy = NULL;
	bool		  touched = false;
	ListCell	 *cell;

	foreach(cell, leases)
	{
		Lease *lease = lfirst(cell);

		if (queue == NULL || strcmp(queue, lease->queue) != 0)
		{
			queue = lease->queue;
			policy = queues_policy(queue);
			touched = false;
		}
		heartbeat_extend(lease, policy, now);
		if (lease->deadline <= now)
			continue;

		good = lappend(good, lease);
		if (!touched)
			nodes_touch(node, queue_find(queue), now);
		touched = true;
	}
	return good;
}

/* Returns the leases that are good for longer.  An idle node whose health is unchanged writes nothing. */
List *
heartbeat_beat(const Heartbeat *heartbeat)
{
	NodeRow *node = nodes_fetch(heartbeat->node_id);
	bool	 extends = node->in_flight > 0 && (heartbeat->all_leases || heartbeat->count > 0);

	roster_hear(node->node_id, node->node_key, node->tid, 0, GetCurrentTimestamp());
	if (!extends && (!heartbeat->reports_health || heartbeat->healthy == node->healthy))
		return NIL;

	nodes_lock(node);
	if (heartbeat->reports_health && heartbeat->healthy != node->healthy)
	{
		node->healthy = heartbeat->healthy;
		node_update(node);
		roster_step_out(node->node_id, node->node_key);
		waiter_note_node(node->node_key);
	}
	return extends ? heartbeat_extend_all(heartbeat, node) : NIL;
}

/* A heartbeat for one lease, which the caller has locked after its node.  Returns whether it is good for longer. */
bool
heartbeat_extend_lease(const NodeRow *node, Lease *lease)
{
	TimestampTz now = GetCurrentTimestamp();

	Assert(node_is_locked(node) && store_is_fresh());
	roster_hear(node->node_id, node->node_key, node->tid, 0, now);
	heartbeat_extend(lease, queues_policy(lease->queue), now);
	if (lease->deadline <= now)
		return false;
	nodes_touch(node, queue_find(lease->queue), now);
	return true;
}

/* Of LeasedJob. */
List *
heartbeat_held(const char *node_id)
{
	const NodeRow *node = nodes_fetch(node_id);
	List		  *leases = lease_list_of_node(node->node_key, node->in_flight);
	List		  *held = NIL;
	ListCell	  *cell;

	foreach(cell, leases)
	{
		LeasedJob *leased = palloc(sizeof(LeasedJob));

		leased->lease = *(Lease *) lfirst(cell);

		/* The node times its heartbeats by this, and none moves a deadline past max_runtime. */
		leased->lease.lease_duration =
			Min(leased->lease.lease_duration,
				limits_runtime(leased->lease.max_runtime, queues_policy(leased->lease.queue)));
		leased->job = palloc(sizeof(Job));
		if (job_find(leased->lease.job_id, leased->job))
			held = lappend(held, leased);
	}
	return held;
}
