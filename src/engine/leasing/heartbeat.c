/*
 * heartbeat.c
 *     A node's word that it is still there.
 */
#include "postgres.h"

#include "engine/leasing/grant.h"
#include "engine/leasing/heartbeat.h"
#include "engine/nodes.h"
#include "settings.h"
#include "shared/roster.h"
#include "shared/waiter.h"
#include "store/store.h"

static int
heartbeat_compare_ids(const void *a, const void *b)
{
	return memcmp(a, b, UUID_LEN);
}

static bool
heartbeat_names(const Heartbeat *heartbeat, const Lease *lease)
{
	return heartbeat->all_leases ||
		   bsearch(&lease->lease_id, heartbeat->lease_ids, heartbeat->count, UUID_LEN, heartbeat_compare_ids);
}

/* A deadline never moves back.  Returns false if the lease has used up max_runtime. */
static bool
heartbeat_extend(Lease *lease, TimestampTz now)
{
	TimestampTz deadline =
		Min(now + lease->lease_duration, lease->assigned_at + clock_from_ms(settings.max_runtime));

	if (deadline > lease->deadline && deadline > now)
	{
		lease->deadline = deadline;
		lease->renewed_at = now;
		lease_update(lease);
	}
	return lease->deadline > now;
}

static List *
heartbeat_extend_all(const Heartbeat *heartbeat, const NodeRow *node)
{
	TimestampTz now = GetCurrentTimestamp();
	List	   *leases = lease_list_of_node(node->node_key);
	List	   *extended = NIL;
	const char *queue = "";
	ListCell   *cell;

	Assert(node_is_locked(node) && store_is_fresh());
	if (!heartbeat->all_leases)
		qsort(heartbeat->lease_ids, heartbeat->count, UUID_LEN, heartbeat_compare_ids);
	foreach(cell, leases)
	{
		Lease *lease = lfirst(cell);

		if (!heartbeat_names(heartbeat, lease) || !heartbeat_extend(lease, now))
			continue;
		extended = lappend(extended, lease);
		if (strcmp(queue, lease->queue) != 0)
			nodes_touch(node, lease->queue, now);
		queue = lease->queue;
	}
	return extended;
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

/* Of LeasedJob. */
List *
heartbeat_held(const char *node_id)
{
	List	 *leases = lease_list_of_node(nodes_fetch(node_id)->node_key);
	List	 *held = NIL;
	ListCell *cell;

	foreach(cell, leases)
	{
		LeasedJob *leased = palloc(sizeof(LeasedJob));

		leased->lease = *(Lease *) lfirst(cell);
		leased->job = palloc(sizeof(Job));
		if (job_find(leased->lease.job_id, leased->job))
			held = lappend(held, leased);
	}
	return held;
}
