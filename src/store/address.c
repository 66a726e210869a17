/*
 * address.c
 *     Reads a row where it was last seen, without its index.
 *
 * An address is only a guess.  The row may have been updated since, and VACUUM
 * or a rewrite of the table may have put another there, so the key of what is
 * found must be checked.
 *
 * A row that is updated often should be found with address_find() and stored with
 * address_update(): shared/locator.c says why.  Its table's first column must be
 * the primary key, of type text or bigint.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/smgr.h"

#include "prefetch.h"
#include "shared/locator.h"
#include "store/address.h"
#include "store/hold.h"
#include "store/row.h"
#include "store/scan.h"
#include "store/store.h"
#include "store/unpack.h"

/* The size that this backend last saw spares a system call.  A truncation or a rewrite makes it forget that size. */
bool
address_block_exists(Relation relation, BlockNumber block)
{
	BlockNumber known = RelationGetSmgr(relation)->smgr_cached_nblocks[MAIN_FORKNUM];

	return (known != InvalidBlockNumber && block < known) || block < RelationGetNumberOfBlocks(relation);
}

static bool
address_is_in_table(const Table *table, ItemPointer tid)
{
	return ItemPointerIsValid(tid) && address_block_exists(table->relation, ItemPointerGetBlockNumber(tid));
}

/* Sends for a page that is about to be read.  Its line pointers are at one end, and its rows at the other. */
void
address_prefetch(Table *table, ItemPointer tid)
{
	Buffer buffer;

	table_use(table);
	if (!address_is_in_table(table, tid))
		return;
	buffer = PrefetchBuffer(table->relation, MAIN_FORKNUM, ItemPointerGetBlockNumber(tid)).recent_buffer;
	if (BufferIsValid(buffer))
		prefetch(BufferGetPage(buffer), BLCKSZ);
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

/* As address_read().  Unless is_free is NULL, it is set as by hold_is_free(). */
bool
address_inspect(Table *table, ItemPointer tid, void *row, bool *is_free)
{
	HeapTupleData tuple = {.t_self = *tid};
	Buffer		  buffer;

	table_use(table);
	if (!address_is_in_table(table, tid) ||
		!heap_fetch(table->relation, store_snapshot(), &tuple, &buffer, false))
		return false;

	unpack_tuple(table, &tuple, row);
	if (is_free != NULL)
		*is_free = hold_is_free(&tuple, buffer);
	address_make_room(table->relation, buffer, tuple.t_len);
	ReleaseBuffer(buffer);
	return true;
}

/* The visible row at an address, which may have any row by now, or none. */
bool
address_read(Table *table, ItemPointer tid, void *row)
{
	return address_inspect(table, tid, row, NULL);
}

AddressRun
address_begin_run(Table *table)
{
	table_use(table);
	table->open_scans++;
	return (AddressRun){table, table_index_fetch_begin(table->relation)};
}

/* As address_read(), but it finds only what an index entry with this address would lead to. */
bool
address_read_in_run(AddressRun run, ItemPointerData tid, void *row)
{
	TupleTableSlot *slot = run.table->state->read_slot;
	bool			again = false;

	if (!address_is_in_table(run.table, &tid) ||
		!table_index_fetch_tuple(run.fetch, &tid, store_snapshot(), slot, &again, NULL))
		return false;
	unpack_row(run.table, slot, row);
	ExecClearTuple(slot);
	return true;
}

void
address_end_run(AddressRun run)
{
	run.table->open_scans--;
	table_index_fetch_end(run.fetch);
}

/* Points to the row's name, or to its int64. */
static const void *
address_key_of(const Table *table, const void *row)
{
	const void *field = (const char *) row + table->columns[0].offset;

	return table->columns[0].type == COLUMN_TEXT ? *(const char *const *) field : field;
}

static int
address_key_length(const Table *table, const void *key)
{
	Assert(table->columns[0].type == COLUMN_TEXT || table->columns[0].type == COLUMN_INT8);
	return (int) (table->columns[0].type == COLUMN_TEXT ? strlen(key) : sizeof(int64));
}

static uint32
address_hash(const Table *table, const void *key)
{
	return hash_combine(hash_bytes(key, address_key_length(table, key)),
						murmurhash32(table->relid) ^ MyDatabaseId);
}

static bool
address_has_key(const Table *table, const void *row, const void *key)
{
	const void *own = address_key_of(table, row);
	int			length = address_key_length(table, key);

	return address_key_length(table, own) == length && memcmp(own, key, length) == 0;
}

/* Finds a row by its name, or by a pointer to its int64.  The index is the last resort. */
bool
address_find(Table *table, const void *key, void *row)
{
	ItemPointerData guesses[LOCATOR_GUESSES];
	ScanKeyData		scan_key;

	table_use(table);
	if (locator_recall(address_hash(table, key), guesses))
	{
		for (int i = 0; i < LOCATOR_GUESSES; i++)
		{
			if (address_read(table, &guesses[i], row) && address_has_key(table, row, key))
				return true;
		}
	}

	if (table->columns[0].type == COLUMN_INT8)
		return scan_job(table, *(const int64 *) key, row);
	scan_key = scan_key_text(1, key);
	return scan_first(table, 0, &scan_key, 1, row);
}

/* As row_update(), and tells address_find() in every backend where the row has gone. */
void
address_update(Table *table, void *row)
{
	ItemPointerData old_tid = *(ItemPointer) row;

	row_update(table, row);
	locator_remember(address_hash(table, address_key_of(table, row)), old_tid, *(ItemPointer) row);
}
