/*
 * address.c
 *     Reads a row where it was last seen, without its index.
 *
 * In a large fleet, the cache misses of the buffer table are a third of reading
 * a node's row.  So this does the work of heap_fetch() on the buffer that last
 * held the block, if it still does.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "common/hashfn.h"
#include "storage/buf_internals.h"
#include "storage/smgr.h"

#include "compat.h"
#include "prefetch.h"
#include "store/address.h"
#include "store/column.h"
#include "store/store.h"

/* By block number, from another start for each table.  Enough for about 800,000 nodes. */
static Buffer recent_buffers[32768];

/* The size that this backend last saw spares a system call.  Truncation makes it forget that size. */
static bool
address_block_exists(Relation relation, BlockNumber block)
{
	BlockNumber known = RelationGetSmgr(relation)->smgr_cached_nblocks[MAIN_FORKNUM];

	return (known != InvalidBlockNumber && block < known) || block < RelationGetNumberOfBlocks(relation);
}

/* ReadRecentBuffer() does not count as a use, so it would let a busy page be evicted. */
static bool
address_needs_use(Buffer buffer)
{
	uint32 state = pg_atomic_read_u32(&GetBufferDescriptor(buffer - 1)->state);

	return BUF_STATE_GET_USAGECOUNT(state) < BM_MAX_USAGE_COUNT;
}

/* InvalidBuffer if there is no such block. */
static Buffer
address_pin(Relation relation, BlockNumber block)
{
	Buffer *recent =
		&recent_buffers[(murmurhash32(RelationGetRelid(relation)) + block) % lengthof(recent_buffers)];

	if (!address_block_exists(relation, block))
		return InvalidBuffer;
	if (BufferIsValid(*recent))
	{
		prefetch(BufferGetPage(*recent), BLCKSZ);
		if (!address_needs_use(*recent) && compat_pin_recent_buffer(relation, block, *recent))
			return *recent;
	}
	return *recent = ReadBuffer(relation, block);
}

/* Points the tuple at the row that has its address, if that is visible. */
static bool
address_find(Buffer buffer, Snapshot snapshot, HeapTuple tuple)
{
	Page		 page = BufferGetPage(buffer);
	OffsetNumber offset = ItemPointerGetOffsetNumber(&tuple->t_self);
	bool		 visible = false;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	if (offset <= PageGetMaxOffsetNumber(page) && ItemIdIsNormal(PageGetItemId(page, offset)))
	{
		tuple->t_data = (HeapTupleHeader) PageGetItem(page, PageGetItemId(page, offset));
		tuple->t_len = ItemIdGetLength(PageGetItemId(page, offset));
		prefetch(tuple->t_data, tuple->t_len);
		visible = HeapTupleSatisfiesVisibility(tuple, snapshot, buffer);
	}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return visible;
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

/*
 * The visible row at an address, which may have any row by now, or none.  It
 * finds nothing in SERIALIZABLE, whose predicate locks are left to the index.
 */
bool
address_read(Table *table, ItemPointer tid, void *row)
{
	TupleTableSlot *slot = table_use(table)->read_slot;
	Snapshot		snapshot = store_snapshot();
	HeapTupleData	tuple = {.t_self = *tid, .t_tableOid = table->relid};
	Buffer			buffer;
	bool			found;

	if (!ItemPointerIsValid(tid) || IsolationIsSerializable())
		return false;
	buffer = address_pin(table->relation, ItemPointerGetBlockNumber(tid));
	if (!BufferIsValid(buffer))
		return false;

	found = address_find(buffer, snapshot, &tuple);
	if (found)
	{
		column_load_row(table, ExecStoreBufferHeapTuple(&tuple, slot, buffer), row);
		ExecClearTuple(slot);
		address_make_room(table->relation, buffer, tuple.t_len);
	}
	ReleaseBuffer(buffer);
	return found;
}
