/*
 * silence.c
 *     Finds the overdue leases of nodes whose heartbeats have stopped.
 *
 * The timers that have run out are walked as if they were an index, of the timer's
 * number and then the address of each lease.
 *
 * A timer is all that leads to the leases that were handed over to it, and a reclaim
 * may be rolled back.  So it goes on ringing until a later visit finds them gone.
 */
#include "postgres.h"

#include "access/xact.h"

#include "engine/deadline.h"
#include "engine/silence.h"
#include "shared/instance.h"
#include "store/node.h"
#include "store/store.h"

/* A batch also ends after this many nodes, whether or not they had anything overdue. */
#define MAX_VISITS 1024

static int
silence_compare_addresses(const ListCell *a, const ListCell *b)
{
	return ItemPointerCompare(&((Lease *) lfirst(a))->tid, &((Lease *) lfirst(b))->tid);
}

/*
 * Are these all the leases that the timer may yet be needed for?  An old snapshot
 * lacks newer ones, and those that this transaction has ended may come back.
 */
static bool
silence_sees_all(const NodeRow *node, const List *leases)
{
	if (IsolationUsesXactSnapshot())
		return false;
	return !TransactionIdIsValid(GetTopTransactionIdIfAny()) ||
		   (node != NULL && !node_is_locked(node) && list_length(leases) == node->in_flight);
}

/* Sets the node's timer anew, and returns its overdue leases in the order of their addresses. */
static List *
silence_visit(const RenewalAlarm *alarm)
{
	DeadlineFacts facts = {instance_outages(), alarm->renewed_at};
	TimestampTz	  now = GetCurrentTimestamp();
	uint32		  rewrites = store_rewrites_met();
	RenewalTimer  timer = RENEWAL_NO_TIMER;
	List		 *overdue = NIL;
	NodeRow		  node;
	bool		  found;
	List		 *leases;
	ListCell	 *cell;

	/* A restore may have brought the leases, and not yet their node. */
	store_refresh();
	found = node_find_by_key(alarm->node_key, alarm->node_row, &node);
	leases = lease_list_of_node(alarm->node_key, found ? node.in_flight : PG_INT32_MAX);

	foreach(cell, leases)
	{
		const Lease *lease = lfirst(cell);
		RenewalTimer needed;

		/* The index of deadlines will lead to it. */
		if (lease->deadline > now)
			continue;

		needed = deadline_timer(lease, facts);
		timer = (RenewalTimer){Min(timer.at, needed.at), Min(timer.after_renewal, needed.after_renewal)};
		if (deadline_given(lease, facts) < now)
			overdue = lappend(overdue, lfirst(cell));
	}

	if (rewrites == store_rewrites_met() && silence_sees_all(found ? &node : NULL, leases))
		renewal_reset_timer(alarm, timer);
	list_sort(overdue, silence_compare_addresses);
	return overdue;
}

/*
 * As walk_rows().  With whole_nodes a batch ends only after a node's last lease,
 * so that one which holds very many is not read again for every batch.
 */
List *
silence_walk(Walk *walk, bool whole_nodes)
{
	IndexPosition after = walk->after;
	bool		  node_is_done = ItemPointerGetBlockNumberNoCheck(&after.tid) == MaxBlockNumber;
	uint32		  from = (uint32) after.key + node_is_done;
	List		 *leases = NIL;
	RenewalAlarm  alarm;

	walk->more = true;
	for (int visits = 0; renewal_next_alarm(instance_current(), from, walk->before, &alarm); visits++)
	{
		ListCell *cell;

		if (visits == MAX_VISITS || list_length(leases) >= walk->limit)
			return leases;

		foreach(cell, silence_visit(&alarm))
		{
			Lease *lease = lfirst(cell);

			if (alarm.index == after.key && ItemPointerCompare(&lease->tid, &after.tid) <= 0)
				continue;
			if (!whole_nodes && list_length(leases) >= walk->limit)
				return leases;
			leases = lappend(leases, lease);
			walk->after = (IndexPosition){alarm.index, lease->tid};
		}
		from = alarm.index + 1;
		walk->after = walk_position_at(from);
	}
	walk->more = false;
	return leases;
}
