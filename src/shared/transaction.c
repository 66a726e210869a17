/*
 * transaction.c
 *     What the end of a transaction means for shared memory.
 *
 * These callbacks run once the outcome is visible to others, and may not fail.
 * A backend that is terminated aborts its transaction first; one that is killed
 * takes all of shared memory with it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "shared/effects.h"
#include "shared/instance.h"
#include "shared/lenders.h"
#include "shared/notice.h"
#include "shared/renewal.h"
#include "shared/transaction.h"
#include "shared/visit.h"
#include "shared/waiter.h"

static bool				called;
static SubTransactionId called_in; /* by the latest call */
static bool				committed; /* and its invalidations may be yet to be sent */

/* Nothing below runs for a transaction that did not call this. */
void
transaction_note_call(void)
{
	called = true;
	called_in = GetCurrentSubTransactionId();
}

static void
transaction_undo(SubTransactionId subtransaction)
{
	/* A call goes on after an error that is caught within it, as by a function in a user's constraint. */
	if (subtransaction <= called_in)
	{
		waiter_abort();
		visit_abort();
		lenders_leave();
	}
	notice_abort(subtransaction);
	effects_abort(subtransaction);
	renewal_withdraw(subtransaction);
}

static void
transaction_ended(XactEvent event, void *arg)
{
	if (!called)
		return;

	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_PREPARE)
	{
		committed = true;
		effects_commit(event == XACT_EVENT_PREPARE);
		renewal_keep();
		if (TransactionIdIsValid(GetTopTransactionIdIfAny()))
			instance_set_busy(true);
	}
	else if (event == XACT_EVENT_ABORT)
		transaction_undo(TopSubTransactionId);
	else
		return;

	waiter_wake_nodes(event == XACT_EVENT_COMMIT);
	called = false;
}

/* A commit sends its invalidations after its callbacks, and before it releases its locks. */
static void
transaction_released(ResourceReleasePhase phase, bool is_commit, bool is_top_level, void *arg)
{
	if (committed && phase == RESOURCE_RELEASE_AFTER_LOCKS)
	{
		committed = false;
		notice_commit();
	}
}

static void
transaction_sub_ended(SubXactEvent event, SubTransactionId id, SubTransactionId parent, void *arg)
{
	if (called && event == SUBXACT_EVENT_ABORT_SUB)
		transaction_undo(id);
}

void
transaction_install(void)
{
	RegisterXactCallback(transaction_ended, NULL);
	RegisterResourceReleaseCallback(transaction_released, NULL);
	RegisterSubXactCallback(transaction_sub_ended, NULL);
}
