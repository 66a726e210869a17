/*
 * address.c
 *     Reads a row where it was last seen, without its index.
 *
 * An address is only a guess.  The row may have been updated since, and VACUUM
 * or a rewrite of the table may have put another there, so the caller checks
 * the key of what it gets.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "storage/bufmgr.h"
#include "storage/smgr.h"

#include "store/address.h"
#include "store/column.h"
#include "store/store.h"

/* The size that this backend last saw spares a system call.  A truncation or a rewrite makes it forget that size. */
static bool
address_block_exists(Relation relation, BlockNumber block)
{
	BlockNumber known = RelationGetSmgr(relation)->smgr_cached_nblocks[MAIN_FORKNUM];

	return (known != InvalidBlockNumber && block < known) || block < RelationGetNumberOfBlocks(relation);
}

/*
 * An index scan would prune the page at nearly every visit, and a node's HOT
 * updates depend on it.  Waiting until the page is full serves several with each.
 * The free space is read without the buffer's lock, as heap_page_prune_opt() does.
 */
static void
address_make_room(Relation relation, Buffer buffer, Size row_length)
{
	if (PageGetHeapFreeSpace(BufferGetPage(buffer)) < 2 * row_length)
		heap_page_prune_opt(relation, buffer);
}

/* The visible row at an address, which may have any row by now, or none. */
bool
address_read(Table *table, ItemPointer tid, void *row)
{
	TupleTableSlot *slot = table_use(table)->read_slot;
	HeapTupleData	tuple = {.t_self = *tid};
	Buffer			buffer;

	if (!ItemPointerIsValid(tid) || !address_block_exists(table->relation, ItemPointerGetBlockNumber(tid)) ||
		!heap_fetch(table->relation, store_snapshot(), &tuple, &buffer, false))
		return false;

	column_load_row(table, ExecStoreBufferHeapTuple(&tuple, slot, buffer), row);
	ExecClearTuple(slot);
	address_make_room(table->relation, buffer, tuple.t_len);
	ReleaseBuffer(buffer);
	return true;
}
