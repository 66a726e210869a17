/*
 * prepare.c
 *     Heartbeats in a transaction that turns out to be prepared.
 *
 * No backend will be there to withdraw its renewals at ROLLBACK PREPARED.  So they
 * are written to the rows first, under locks that last until the transaction ends.
 * Where that cannot be done they stay, since a lease may last too long but never
 * too short.
 */
#include "postgres.h"

#include "access/xact.h"

#include "engine/call.h"
#include "engine/deadline.h"
#include "engine/leasing/prepare.h"
#include "shared/instance.h"
#include "store/node.h"
#include "store/store.h"

/* Returns false if another transaction has one of the leases. */
static bool
prepare_write_renewal(OwnRenewal renewal)
{
	DeadlineFacts facts = {instance_outages(), renewal.after};
	NodeRow		  node;
	bool		  written = true;
	ListCell	 *cell;

	store_refresh();
	if (!node_find_by_key(renewal.node_key, (ItemPointerData){0}, &node) || !node_lock(&node, LockWaitBlock))
		return true;
	store_refresh();

	foreach(cell, lease_list_of_node(node.node_key, node.in_flight))
	{
		Lease *lease = lfirst(cell);

		if (deadline_follows_renewals(lease) && lease->renewed_at < renewal.after)
			written &= deadline_write(lease, deadline_given(lease, facts), renewal.after);
	}
	return written;
}

static void
prepare_transaction(XactEvent event, void *arg)
{
	bool written = true;
	int	 count;

	if (event != XACT_EVENT_PRE_PREPARE || renewal_own() == NIL || !call_begin_committing())
		return;

	count = list_length(renewal_own());
	for (int i = 0; i < count; i++)
		written &= prepare_write_renewal(*(OwnRenewal *) list_nth(renewal_own(), i));

	/* The transaction has fired its deferred triggers already, and will not look again. */
	store_fire_deferred();
	call_end_committing();

	if (written && list_length(renewal_own()) == count)
		renewal_withdraw(TopSubTransactionId);
}

void
prepare_install(void)
{
	RegisterXactCallback(prepare_transaction, NULL);
}
