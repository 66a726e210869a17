/*
 * hold.c
 *     Sees who is changing rows, or waits for them, without taking the rows.
 *
 * The rows must have been read in this call, so that their addresses are on
 * pages that exist.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/xact.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"

#include "store/hold.h"
#include "store/table.h"

/* Is this the latest version of its row, and locked by no transaction, not even this one?  The buffer is pinned. */
bool
hold_is_free(HeapTuple tuple, Buffer buffer)
{
	TM_Result result;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	result = HeapTupleSatisfiesUpdate(tuple, GetCurrentCommandId(false), buffer);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return result == TM_Ok;
}

bool
hold_slot_is_free(TupleTableSlot *slot)
{
	BufferHeapTupleTableSlot *found = (BufferHeapTupleTableSlot *) slot;

	Assert(TTS_IS_BUFFERTUPLE(slot));
	return hold_is_free(found->base.tuple, found->buffer);
}

/* Keeps the row's page pinned in *buffer, for the next row.  Returns false if the version has been pruned. */
static bool
hold_read_header(Table *table, const ItemPointerData *tid, Buffer *buffer, HeapTupleHeaderData *header)
{
	OffsetNumber offset = ItemPointerGetOffsetNumber(tid);
	Page		 page;
	bool		 found;

	*buffer = ReleaseAndReadBuffer(*buffer, table->relation, ItemPointerGetBlockNumber(tid));
	LockBuffer(*buffer, BUFFER_LOCK_SHARE);
	page = BufferGetPage(*buffer);
	found = offset <= PageGetMaxOffsetNumber(page) && ItemIdIsNormal(PageGetItemId(page, offset));
	if (found)
		memcpy(header, PageGetItem(page, PageGetItemId(page, offset)), SizeofHeapTupleHeader);
	LockBuffer(*buffer, BUFFER_LOCK_UNLOCK);
	return found;
}

/* Waits for the transactions that are updating or deleting these rows.  Others may begin to at any time. */
void
hold_await_writers(Table *table, const List *rows)
{
	Buffer	  buffer = InvalidBuffer;
	ListCell *cell;

	table_use(table);
	foreach(cell, rows)
	{
		HeapTupleHeaderData header;
		TransactionId		writer;

		if (!hold_read_header(table, lfirst(cell), &buffer, &header) ||
			(header.t_infomask & HEAP_XMAX_INVALID) != 0 || HEAP_XMAX_IS_LOCKED_ONLY(header.t_infomask))
			continue;
		writer = HeapTupleHeaderGetUpdateXid(&header);
		if (!TransactionIdIsValid(writer) || TransactionIdIsCurrentTransactionId(writer))
			continue;

		/* A pin would hold up vacuum. */
		ReleaseBuffer(buffer);
		buffer = InvalidBuffer;
		XactLockTableWait(writer, table->relation, lfirst(cell), XLTW_Delete);
	}
	if (BufferIsValid(buffer))
		ReleaseBuffer(buffer);
}
