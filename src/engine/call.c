/*
 * call.c
 *     The guard that every call passes.
 *
 * The store goes around the executor, so this checks what the executor would.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/inval.h"

#include "engine/call.h"
#include "shared/instance.h"
#include "shared/memory.h"
#include "shared/transaction.h"
#include "store/catalog.h"
#include "store/store.h"

/* A transaction that has its tables locked already would not hear of a change to a queue. */
static void
call_enter(bool writing)
{
	AcceptInvalidationMessages();
	instance_enter(catalog_get()->extension, writing);
}

/* function is named as in SQL, with its parentheses. */
void
call_begin_writing(const char *function)
{
	memory_require();
	PreventCommandDuringRecovery(function);
	PreventCommandIfReadOnly(function);
	PreventCommandIfParallelMode(function);
	call_enter(true);
	transaction_note_call();
	store_begin(STORE_WRITE);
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

void
call_end(void)
{
	store_release();
}
