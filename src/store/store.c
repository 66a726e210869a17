/*
 * store.c
 *     The scope of one call: its open tables, its snapshot and its changes.
 *
 * The store calls the table and index access methods directly, because starting
 * the executor would cost more than the work.  Tables are opened and the
 * snapshot is taken on first use, and both last until the call ends.  An
 * error releases them through the resource owner, and the next store_begin()
 * forgets them.
 *
 * Triggers may make calls of their own, so they run only while this one is
 * suspended: at its end, and before any SQL that it runs.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/trigger.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"

#include "store/store.h"
#include "store/table.h"
#include "store/usercode.h"

static StoreCall call;
static Snapshot	 snapshot;
static bool		 locked_since_snapshot;
static uint32	 rewrites_met;

/* No scan may be open. */
static void
store_close(void)
{
	table_close_all(true);
	store_refresh();
}

static void
store_defer_nothing(void)
{
	ConstraintsSetStmt all_immediate = {.type = T_ConstraintsSetStmt, .constraints = NIL, .deferred = false};

	AfterTriggerSetState(&all_immediate);
}

void
store_begin(StoreAccess access)
{
	usercode_forbid_reentry();

	/* Deferred triggers would fire at the commit, as the superuser that a worker is. */
	if (access == STORE_UNATTENDED)
		store_defer_nothing();
	store_resume((StoreCall){access});
}

void
store_end(void)
{
	StoreCall ended = store_suspend();

	if (ended.changes.changes != NULL)
		pfree(ended.changes.changes);
}

/* Closes everything, and fires the triggers of the changes so far.  No scan may be open. */
StoreCall
store_suspend(void)
{
	StoreCall suspended = call;

	store_close();
	call.changes = (ChangeLog){0};
	if (suspended.changes.fired < suspended.changes.count)
		change_fire_triggers(&suspended.changes, store_is_sweeping(), suspended.access == STORE_UNATTENDED);
	return suspended;
}

void
store_resume(StoreCall suspended)
{
	call = suspended;
	snapshot = NULL;
	table_begin_call(call.access == STORE_READ ? AccessShareLock : RowExclusiveLock, store_is_sweeping());
}

/* SET CONSTRAINTS ALL IMMEDIATE, in the middle of a call.  No scan may be open. */
void
store_fire_deferred(void)
{
	StoreCall suspended = store_suspend();

	store_defer_nothing();
	store_resume(suspended);
}

/* An older snapshot would see nothing new, and a transaction that has written may hold locks. */
bool
store_may_wait(void)
{
	return !IsolationUsesXactSnapshot() && !TransactionIdIsValid(GetTopTransactionIdIfAny());
}

/*
 * For a call that has written nothing and is about to sleep.  It gives up its
 * table locks too, or a fleet of waiting nodes would keep DDL out for ever.  So
 * the rows that it has read must be read again before they are locked.
 */
void
store_release(void)
{
	Assert(!TransactionIdIsValid(GetTopTransactionIdIfAny()));
	table_close_all(false);
	store_refresh();
}

StoreAccess
store_access(void)
{
	return call.access;
}

bool
store_is_sweeping(void)
{
	return call.access == STORE_SWEEP || call.access == STORE_UNATTENDED;
}

ChangeLog *
store_changes(void)
{
	return &call.changes;
}

/*
 * Open the table first.  If that had to wait for a rewrite, as at the end of
 * pg_repack, some of its rows are hidden from every snapshot that is older.
 */
Snapshot
store_snapshot(void)
{
	if (snapshot != NULL && table_was_altered_since(snapshot))
	{
		rewrites_met++;
		if (!IsolationUsesXactSnapshot())
			store_refresh();
	}
	if (snapshot == NULL)
	{
		CommandCounterIncrement();
		snapshot = RegisterSnapshot(GetTransactionSnapshot());
		locked_since_snapshot = false;
	}
	return snapshot;
}

/* Reads of several tables that need one snapshot must be made again if this has moved meanwhile. */
uint32
store_rewrites_met(void)
{
	return rewrites_met;
}

/*
 * What follows sees this call's own changes and, in READ COMMITTED, all that
 * has committed.  Open scans keep their snapshot.
 */
void
store_refresh(void)
{
	UnregisterSnapshot(snapshot);
	snapshot = NULL;
	CommandCounterIncrement();
}

/* As store_refresh(), but at any isolation level, until the next refresh. */
void
store_see_latest(void)
{
	store_refresh();
	snapshot = RegisterSnapshot(GetLatestSnapshot());
	locked_since_snapshot = false;
}

/*
 * As store_see_latest(), but it shows none of this call's changes since the last
 * refresh, and so starts no new command.  A row that one command writes and another
 * deletes takes a combo command id, which is memory until the transaction ends.
 * Pass what it returns to store_end_glance().
 */
Snapshot
store_begin_glance(void)
{
	Snapshot before = snapshot;

	snapshot = RegisterSnapshot(GetLatestSnapshot());
	return before;
}

void
store_end_glance(Snapshot before)
{
	UnregisterSnapshot(snapshot);
	snapshot = before;
}

void
store_note_row_lock(void)
{
	locked_since_snapshot = true;
}

/* For assertions: will the next read see what was done by earlier holders of this call's row locks? */
bool
store_is_fresh(void)
{
	return snapshot == NULL || !locked_since_snapshot;
}

/* Runs a function in a subtransaction.  If it returns false, its row locks and changes are undone. */
bool
store_attempt(bool (*attempt)(void *), void *argument)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ChangeLog	  before = call.changes;
	volatile bool succeeded = false;

	store_close();
	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		bool result = attempt(argument);

		store_close();
		succeeded = result;
	}
	PG_FINALLY();
	{
		if (succeeded)
			ReleaseCurrentSubTransaction();
		else
			RollbackAndReleaseCurrentSubTransaction();
		MemoryContextSwitchTo(context);
		CurrentResourceOwner = owner;
	}
	PG_END_TRY();

	/* The work of any triggers that fired meanwhile has been undone too. */
	if (!succeeded)
	{
		call.changes.count = before.count;
		call.changes.fired = before.fired;
	}
	return succeeded;
}
