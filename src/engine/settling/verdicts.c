/*
 * verdicts.c
 *     Tells nodes what other parties' calls have made of their leases.
 *
 * A quorum's decision or a rejection changes a node's reputation, and a lease
 * that is taken back frees its slot.  Each needs the node's row, and the node is a
 * bystander: the caller must neither wait for it nor keep it from working.
 *
 * So a verdict is applied at once only if the row is free and will soon be free
 * again.  Otherwise it is stored.  A transaction block applies what it has stored
 * as it commits, and the sweeper applies whatever is left.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "engine/call.h"
#include "engine/contention.h"
#include "engine/nodes.h"
#include "engine/settling/conduct.h"
#include "engine/settling/verdicts.h"
#include "shared/waiter.h"
#include "store/deferred.h"
#include "store/store.h"

/* In one list.  Further verdicts are left to the sweeper. */
#define MAX_VERDICTS 10000

typedef struct Delivery
{
	bool stored; /* the verdicts have rows already */
	int	 pauses_left;
} Delivery;

/* Stored verdicts to apply when this transaction commits.  In TopTransactionContext. */
static List *at_commit;

static void verdicts_end_transaction(XactEvent event, void *arg);

static List *
verdicts_append(List *list, const Verdict *verdict, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	Verdict		 *copy = palloc(sizeof(Verdict));

	*copy = *verdict;
	copy->node_id = pstrdup(verdict->node_id);
	list = lappend(list, copy);
	MemoryContextSwitchTo(caller);
	return list;
}

/* For a lease whose outcome was just revised, or that was just taken back. */
void
verdicts_add(Verdicts *verdicts, const Lease *lease)
{
	Verdict verdict = {.assignment_id = lease->assignment_id,
					   .outcome = lease->outcome,
					   .node_id = lease->node_id,
					   .node_key = lease->node_key};

	if (list_length(verdicts->list) < MAX_VERDICTS)
		verdicts->list = verdicts_append(verdicts->list, &verdict, verdicts->context);
	else
		deferred_insert_verdict(&verdict);
}

/* Not above READ COMMITTED, where a node that has worked since the snapshot would fail the commit. */
static void
verdicts_keep_for_commit(const Verdict *verdict)
{
	static bool registered;

	if (IsolationUsesXactSnapshot() || list_length(at_commit) >= MAX_VERDICTS)
		return;
	if (!registered)
		RegisterXactCallback(verdicts_end_transaction, NULL);
	registered = true;
	at_commit = verdicts_append(at_commit, verdict, TopTransactionContext);
}

static bool
verdicts_lock_node(NodeRow *node, Delivery *delivery)
{
	while (!node_lock(node, LockWaitSkip))
	{
		if (!contention_pause(&delivery->pauses_left))
			return false;
	}
	return true;
}

/* The verdicts are all on one node, which is stored once. */
static void
verdicts_deliver_to_node(const ListCell *cells, int count, Delivery *delivery)
{
	const Verdict *first = lfirst(cells);
	NodeRow		   node;
	bool		   exists = nodes_find(first->node_id, first->node_key, &node);
	bool		   too_early = exists && !contention_may_lock_bystander(&node);
	bool		   locked = exists && !too_early && verdicts_lock_node(&node, delivery);
	bool		   changed = false;

	for (int i = 0; i < count; i++)
	{
		Verdict *verdict = lfirst(&cells[i]);

		if (exists && !locked)
		{
			if (!delivery->stored)
				deferred_insert_verdict(verdict);
			if (too_early)
				verdicts_keep_for_commit(verdict);
		}
		else if ((!delivery->stored || deferred_take_verdict(verdict)) && exists)
		{
			conduct_verdict(&node, verdict->outcome);
			changed = true;
		}
	}
	if (changed)
	{
		node_update(&node);
		waiter_note_node(node.node_key);
	}
}

static int
verdicts_compare(const ListCell *a, const ListCell *b)
{
	const Verdict *first = lfirst(a);
	const Verdict *second = lfirst(b);

	if (first->node_key != second->node_key)
		return first->node_key < second->node_key ? -1 : 1;
	if (first->assignment_id != second->assignment_id)
		return first->assignment_id < second->assignment_id ? -1 : 1;
	return (int) first->outcome - (int) second->outcome;
}

static void
verdicts_deliver_list(List *list, Delivery delivery)
{
	int end;

	list_sort(list, verdicts_compare);
	store_refresh();
	for (int start = 0; start < list_length(list); start = end)
	{
		int32 node_key = ((Verdict *) list_nth(list, start))->node_key;

		end = start + 1;
		while (end < list_length(list) && ((Verdict *) list_nth(list, end))->node_key == node_key)
			end++;
		verdicts_deliver_to_node(list_nth_cell(list, start), end - start, &delivery);
	}
	store_refresh();
}

/* The caller must have stored every node that it has changed. */
void
verdicts_deliver(Verdicts *verdicts)
{
	if (verdicts->list != NIL)
		verdicts_deliver_list(verdicts->list, (Delivery){.pauses_left = CONTENTION_PAUSES});
	verdicts->list = NIL;
}

/* Those whose nodes are still busy stay deferred. */
void
verdicts_deliver_deferred(List *deferred)
{
	verdicts_deliver_list(deferred, (Delivery){.stored = true});
}

/* Whatever the event, the list is forgotten: its memory goes with the transaction. */
static void
verdicts_end_transaction(XactEvent event, void *arg)
{
	List *list = at_commit;

	at_commit = NIL;
	if (list == NIL || event != XACT_EVENT_PRE_COMMIT || !call_begin_committing())
		return;

	verdicts_deliver_list(list, (Delivery){.stored = true, .pauses_left = CONTENTION_PAUSES});
	call_end_committing();
}
