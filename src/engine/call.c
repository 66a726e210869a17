/*
 * call.c
 *     The guard that every call passes.
 *
 * The store goes around the executor, so this checks what the executor would.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/snapmgr.h"

#include "engine/call.h"
#include "shared/instance.h"
#include "shared/memory.h"
#include "shared/transaction.h"
#include "store/catalog.h"
#include "store/store.h"

static bool in_block;

/* A transaction that has its tables locked already would not hear of a change to a queue. */
static void
call_enter(bool writing)
{
	AcceptInvalidationMessages();
	instance_enter(catalog_get()->extension, writing);
}

static void
call_begin(const char *function, StoreAccess access)
{
	memory_require();
	PreventCommandDuringRecovery(function);
	PreventCommandIfReadOnly(function);
	PreventCommandIfParallelMode(function);
	call_enter(true);
	in_block = IsTransactionBlock();
	transaction_note_call();
	store_begin(access);
}

/* function is named as in SQL, with its parentheses. */
void
call_begin_writing(const char *function)
{
	call_begin(function, STORE_WRITE);
}

/* For a sweep that someone asked for. */
void
call_begin_sweeping(const char *function)
{
	call_begin(function, STORE_SWEEP);
}

/* For a worker, in a transaction of its own. */
void
call_begin_unattended(const char *worker)
{
	call_begin(worker, STORE_UNATTENDED);
}

/* For work that a transaction has left until it is about to commit.  Returns false if it can write no more. */
bool
call_begin_committing(void)
{
	if (XactReadOnly || catalog_pin() != CATALOG_PINNED)
		return false;
	PushActiveSnapshot(GetTransactionSnapshot());
	call_begin("COMMIT", STORE_WRITE);
	in_block = false;
	return true;
}

void
call_end_committing(void)
{
	call_end();
	PopActiveSnapshot();

	/* The transaction has fired its deferred triggers already, and a user may have some on these tables. */
	AfterTriggerFireDeferred();
}

/* Was this writing call made in a transaction block?  Its own subtransactions do not count. */
bool
call_is_in_block(void)
{
	return in_block && IsTransactionBlock();
}

/* For a call that touches no table, and needs no call_end(). */
void
call_use_shared_memory(void)
{
	memory_require();
	call_enter(false);
}

void
call_begin_reading(void)
{
	call_use_shared_memory();
	PreventCommandIfParallelMode("a fairsched function");
	store_begin(STORE_READ);
}

/* Fires the call's triggers, which may make calls of their own. */
void
call_end(void)
{
	store_end();
}
