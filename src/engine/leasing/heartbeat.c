/*
 * heartbeat.c
 *     A node's word that it is still there.
 *
 * Most heartbeats extend all of a node's leases by their whole duration.  Those take
 * no lock on a row and write nothing: they publish a renewal in shared memory.  Any
 * other locks the node, and then does whichever writes fewer rows: a renewal, and the
 * leases for which that would be wrong; or just the leases that it extends.
 */
#include "postgres.h"

#include "access/xact.h"
#include "lib/qunique.h"

#include "engine/deadline.h"
#include "engine/leasing/grant.h"
#include "engine/leasing/heartbeat.h"
#include "engine/limits.h"
#include "engine/nodes.h"
#include "engine/queues.h"
#include "settings.h"
#include "shared/instance.h"
#include "shared/roster.h"
#include "shared/waiter.h"
#include "store/store.h"

/* Reading this many of a node's leases in a row costs about as much as finding one by its id. */
#define LEASES_PER_LOOKUP 4

/* Fewer dead entries than this are cheaper to pass than to write a lease. */
#define FEW_DEAD_ENTRIES 8

/* One lease, and how far the heartbeat would move its deadline. */
typedef struct Extension
{
	Lease		*lease;
	const Queue *queue; /* NULL if it has been dropped, or a restore has yet to bring it */
	bool		 named;
	TimestampTz	 until; /* DT_NOBEGIN for not at all */
} Extension;

/* What one heartbeat has found. */
typedef struct Beat
{
	const NodeRow *node;
	RenewalRef	   renewal;
	DeadlineFacts  facts;
	TimestampTz	   now;
	Extension	  *extensions; /* in the order of jobs */
	int			   count;
	int			   taken;	  /* of those, by other transactions or by this one */
	bool		   may_renew; /* for one thing, they are all of the node's leases */
} Beat;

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

static bool
heartbeat_reads_all(const Heartbeat *heartbeat, const NodeRow *node)
{
	return heartbeat->all_leases || node->in_flight <= heartbeat->count * LEASES_PER_LOOKUP;
}

static List *
heartbeat_find_named(const Heartbeat *heartbeat, const NodeRow *node)
{
	List *named = NIL;

	for (int i = 0; i < heartbeat->count; i++)
	{
		Lease *lease = lease_find(&heartbeat->lease_ids[i]);

		if (lease != NULL && lease->node_key == node->node_key)
			named = lappend(named, lease);
	}
	return named;
}

static Extension
heartbeat_extension(Lease *lease, const Queue *queue, bool named, TimestampTz now)
{
	TimestampTz end = limits_lease_end(lease, queue == NULL ? settings_policy() : &queue->policy);

	return (Extension){lease, queue, named,
					   named && end > now ? Min(now + lease->lease_duration, end) : DT_NOBEGIN};
}

/* The renewal is read before the rows; shared/renewal.c says why. */
static Beat
heartbeat_look(const Heartbeat *heartbeat, const NodeRow *node)
{
	Beat		 beat = {node, roster_make_renewal(node->node_id, node->node_key)};
	uint32		 rewrites = store_rewrites_met();
	Inspection	 found = {0};
	const Queue *queue = NULL;
	ListCell	*cell;

	if (!heartbeat_reads_all(heartbeat, node))
		found.rows = heartbeat_find_named(heartbeat, node);
	else
	{
		found = lease_inspect_of_node(node->node_key, node->in_flight, beat.renewal.lease_row);

		/*
		 * A lease that is being cancelled is left as it is, unless it is one among many.  Leases that
		 * lie behind many dead entries, which an old snapshot keeps, are written to bring them to the front.
		 */
		beat.may_renew = beat.renewal.index != 0 && rewrites == store_rewrites_met() &&
						 2 * found.taken < list_length(found.rows) &&
						 found.passed < Max(list_length(found.rows), FEW_DEAD_ENTRIES);
	}

	beat.taken = found.taken;
	beat.facts = (DeadlineFacts){instance_outages(), beat.renewal.renewed_at};
	beat.now = GetCurrentTimestamp();
	beat.extensions = palloc(list_length(found.rows) * sizeof(Extension));
	foreach(cell, found.rows)
	{
		Lease *lease = lfirst(cell);

		if (queue == NULL || strcmp(queue->queue, lease->queue) != 0)
			queue = queue_find(lease->queue);
		beat.extensions[beat.count++] =
			heartbeat_extension(lease, queue, heartbeat_names(heartbeat, lease), beat.now);
	}
	return beat;
}

/* A deadline never moves back. */
static TimestampTz
heartbeat_due(const Extension *extension, DeadlineFacts facts)
{
	TimestampTz present = deadline_given(extension->lease, facts);

	return Max(present, extension->until);
}

/* The deadline that a renewal would give it, less the one that it is due. */
static Duration
heartbeat_excess(const Beat *beat, const Extension *extension)
{
	DeadlineFacts renewed = {beat->facts.outages, Max(beat->facts.renewed_at, beat->now)};

	return deadline_given(extension->lease, renewed) - heartbeat_due(extension, beat->facts);
}

/* Without a renewal, must its row be written?  The last renewal does not count: it may yet be withdrawn. */
static bool
heartbeat_must_write(const Beat *beat, const Extension *extension)
{
	return extension->until > deadline_given(extension->lease, (DeadlineFacts){beat->facts.outages});
}

/* Does nothing if another transaction has the lease, as when its job is being cancelled. */
static bool
heartbeat_write(const Beat *beat, const Extension *extension)
{
	Lease		 *lease = extension->lease;
	DeadlineFacts facts = beat->facts;

	/* Renewals will no longer extend it, so its row must have all that they have promised. */
	if (extension->until < beat->now + lease->lease_duration)
	{
		if (!lease_try_lock(lease))
			return false;
		facts = deadline_fix(lease);
	}
	return deadline_write(lease, heartbeat_due(extension, facts), beat->now);
}

/* Returns false if a lease may be being reclaimed. */
static bool
heartbeat_publish(Beat *beat)
{
	Duration longest = 0;

	for (int i = 0; i < beat->count; i++)
		longest = Max(longest, beat->extensions[i].lease->lease_duration);
	beat->renewal.lease_row = beat->extensions[0].lease->tid;
	if (!renewal_publish(&beat->renewal, beat->node->node_key, beat->now, longest))
		return false;
	beat->facts.renewed_at = beat->now;
	return true;
}

/* Returns false, having changed nothing, if the heartbeat needs the node's lock. */
static bool
heartbeat_renew_unlocked(Beat *beat)
{
	if (!beat->may_renew || beat->taken > 0)
		return false;
	for (int i = 0; i < beat->count; i++)
	{
		if (heartbeat_excess(beat, &beat->extensions[i]) != 0)
			return false;
	}
	return heartbeat_publish(beat);
}

/* Returns false if it is better, or necessary, to write every lease that is extended. */
static bool
heartbeat_renew_locked(Beat *beat)
{
	int saved = 0;

	if (!beat->may_renew)
		return false;
	for (int i = 0; i < beat->count; i++)
	{
		const Extension *extension = &beat->extensions[i];

		/* A lease that was granted all of its max_runtime is worth one write, which spares later calls the lock. */
		if (extension->until != extension->lease->deadline)
			saved += heartbeat_must_write(beat, extension) - (heartbeat_excess(beat, extension) != 0);
	}
	if (saved < 0)
		return false;

	for (int i = 0; i < beat->count; i++)
	{
		Duration excess = heartbeat_excess(beat, &beat->extensions[i]);

		if (excess != 0 && !heartbeat_write(beat, &beat->extensions[i]) && excess > 0)
			return false;
	}

	/* The only marks since the node was locked are this call's own. */
	beat->renewal = roster_make_renewal(beat->node->node_id, beat->node->node_key);
	return beat->renewal.index != 0 && heartbeat_publish(beat);
}

static void
heartbeat_write_all(const Beat *beat)
{
	for (int i = 0; i < beat->count; i++)
	{
		if (heartbeat_must_write(beat, &beat->extensions[i]))
			heartbeat_write(beat, &beat->extensions[i]);
	}
}

/* Notes that the node is at work, and returns the named leases that are still good, with their true deadlines. */
static List *
heartbeat_answer(const Beat *beat)
{
	List		*good = NIL;
	const Queue *touched = NULL;

	for (int i = 0; i < beat->count; i++)
	{
		const Extension *extension = &beat->extensions[i];

		extension->lease->deadline = deadline_promise(extension->lease, beat->facts);
		if (!extension->named || extension->lease->deadline <= beat->now)
			continue;

		good = lappend(good, extension->lease);
		if (extension->queue != touched && extension->queue != NULL)
			nodes_touch(beat->node, touched = extension->queue, beat->now);
	}
	if (touched == NULL)
		nodes_seat(beat->node, NULL, beat->now);
	return good;
}

static bool
heartbeat_changes_health(const Heartbeat *heartbeat, const NodeRow *node)
{
	return heartbeat->reports_health && heartbeat->healthy != node->healthy;
}

/* A snapshot that is older than the node's row may lack some of its leases.  The lock then raises an error. */
static bool
heartbeat_may_skip_lock(const Heartbeat *heartbeat, NodeRow *node)
{
	return !heartbeat_changes_health(heartbeat, node) && heartbeat_reads_all(heartbeat, node) &&
		   (!IsolationUsesXactSnapshot() || node_is_free(node));
}

/* Returns the leases that are good for longer. */
List *
heartbeat_beat(Heartbeat *heartbeat)
{
	NodeRow *node = nodes_fetch_to_renew(heartbeat->node_id);
	bool	 extends = node->in_flight > 0 && (heartbeat->all_leases || heartbeat->count > 0);
	Beat	 beat;

	if (!extends && !heartbeat_changes_health(heartbeat, node))
	{
		nodes_seat(node, NULL, GetCurrentTimestamp());
		return NIL;
	}

	/* An id begins with its job's. */
	if (heartbeat->count > 1)
	{
		qsort(heartbeat->lease_ids, heartbeat->count, UUID_LEN, heartbeat_compare_ids);
		heartbeat->count =
			(int) qunique(heartbeat->lease_ids, heartbeat->count, UUID_LEN, heartbeat_compare_ids);
	}

	if (heartbeat_may_skip_lock(heartbeat, node))
	{
		beat = heartbeat_look(heartbeat, node);
		if (heartbeat_renew_unlocked(&beat))
			return heartbeat_answer(&beat);
	}

	nodes_lock(node);
	if (heartbeat_changes_health(heartbeat, node))
	{
		node->healthy = heartbeat->healthy;
		node_update(node);
		roster_step_out(node->node_id, node->node_key);
		waiter_note_node(node->node_key);
	}
	beat = heartbeat_look(heartbeat, node);
	if (!heartbeat_renew_locked(&beat))
		heartbeat_write_all(&beat);
	return heartbeat_answer(&beat);
}

/* A heartbeat for one lease, which the caller has locked after its node.  Returns whether it is good for longer. */
bool
heartbeat_extend_lease(const NodeRow *node, Lease *lease)
{
	TimestampTz now = GetCurrentTimestamp();
	Extension	extension = heartbeat_extension(lease, queue_find(lease->queue), true, now);
	Beat		beat = {node, .facts = deadline_facts(node->node_id, node->node_key), now, &extension, 1};
	Lease		answer;

	Assert(node_is_locked(node) && store_is_fresh());
	heartbeat_write_all(&beat);

	/* The caller may write the row again, so its deadline stays as it is stored. */
	answer = *lease;
	extension.lease = &answer;
	return heartbeat_answer(&beat) != NIL;
}

/* Of LeasedJob. */
List *
heartbeat_held(const char *node_id)
{
	const NodeRow *node = nodes_fetch(node_id);
	List		  *leases = lease_list_of_node(node->node_key, node->in_flight);
	DeadlineFacts  facts = deadline_facts(node->node_id, node->node_key);
	List		  *held = NIL;
	ListCell	  *cell;

	foreach(cell, leases)
	{
		LeasedJob *leased = palloc(sizeof(LeasedJob));

		leased->lease = *(Lease *) lfirst(cell);
		leased->lease.deadline = deadline_promise(&leased->lease, facts);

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
