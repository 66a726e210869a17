/*
 * store.c
 *     The scope of one call: its open tables and its snapshot.
 *
 * The store calls the table and index access methods directly, because starting
 * the executor would cost more than the work.  Tables are opened and the
 * snapshot is taken on first use, and both last until store_release().  An
 * error releases them through the resource owner, and the next store_begin()
 * forgets them.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"

#include "store/store.h"
#include "store/table.h"

static StoreAccess call_access;
static Snapshot	   snapshot;
static bool		   locked_since_snapshot;

void
store_begin(StoreAccess access)
{
	table_begin_call(access == STORE_READ ? AccessShareLock : RowExclusiveLock);
	call_access = access;
	snapshot = NULL;
}

/* Ends a call, or lets go of everything in the middle of one.  No scan may be open. */
void
store_release(void)
{
	table_close_all();
	store_refresh();
}

StoreAccess
store_access(void)
{
	return call_access;
}

Snapshot
store_snapshot(void)
{
	if (snapshot == NULL)
	{
		CommandCounterIncrement();
		snapshot = RegisterSnapshot(GetTransactionSnapshot());
		locked_since_snapshot = false;
	}
	return snapshot;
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
	volatile bool succeeded = false;

	store_release();
	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		bool result = attempt(argument);

		store_release();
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
	return succeeded;
}
