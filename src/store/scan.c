/*
 * scan.c
 *     Reads rows through an index, whatever the statistics say.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/visibilitymap.h"
#include "miscadmin.h"
#include "storage/predicate.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"

#include "clock.h"
#include "compat.h"
#include "store/hold.h"
#include "store/scan.h"
#include "store/store.h"
#include "store/unpack.h"

/* Stepping over this many unwanted jobs is cheaper than descending the index again. */
#define MAX_GAP_IN_RUN 4

ScanKeyData
scan_key_int4(AttrNumber column, StrategyNumber strategy, int32 value)
{
	static const RegProcedure operators[] = {InvalidOid, F_INT4LT, F_INT4LE, F_INT4EQ, F_INT4GE, F_INT4GT};
	ScanKeyData				  key;

	ScanKeyInit(&key, column, strategy, operators[strategy], Int32GetDatum(value));
	return key;
}

ScanKeyData
scan_key_int8(AttrNumber column, StrategyNumber strategy, int64 value)
{
	static const RegProcedure operators[] = {InvalidOid, F_INT8LT, F_INT8LE, F_INT8EQ, F_INT8GE, F_INT8GT};
	ScanKeyData				  key;

	ScanKeyInit(&key, column, strategy, operators[strategy], Int64GetDatum(value));
	return key;
}

ScanKeyData
scan_key_time(AttrNumber column, StrategyNumber strategy, int64 value)
{
	static const RegProcedure operators[] = {InvalidOid,	   F_TIMESTAMPTZ_LT, F_TIMESTAMPTZ_LE,
											 F_TIMESTAMPTZ_EQ, F_TIMESTAMPTZ_GE, F_TIMESTAMPTZ_GT};
	ScanKeyData				  key;

	ScanKeyInit(&key, column, strategy, operators[strategy], TimestampTzGetDatum(value));
	return key;
}

ScanKeyData
scan_key_text(AttrNumber column, const char *value)
{
	ScanKeyData key;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_TEXTEQ, CStringGetTextDatum(value));
	return key;
}

static void
scan_open(RowScan *scan, Table *table, int index, ScanKey keys, int nkeys, bool index_only)
{
	Relation relation = table_index(table, index);

	for (int i = 0; i < nkeys; i++)
		keys[i].sk_collation = relation->rd_indcollation[keys[i].sk_attno - 1];

	table->open_scans++;
	scan->table = table;
	scan->direction = ForwardScanDirection;
	scan->map = InvalidBuffer;
	scan->snapshot = RegisterSnapshot(store_snapshot());
	scan->index = compat_index_beginscan(table->relation, relation, scan->snapshot, nkeys);
	scan->index->xs_want_itup = index_only;
	index_rescan(scan->index, keys, nkeys, NULL, 0);
}

void
scan_begin(RowScan *scan, Table *table, int index, ScanKey keys, int nkeys)
{
	scan_open(scan, table, index, keys, nkeys, false);
}

/* For scan_pass().  The index keeps its page pinned, or a vacuum could make a dead entry's row look visible. */
void
scan_begin_count(RowScan *scan, Table *table, int index, ScanKey keys, int nkeys)
{
	scan_open(scan, table, index, keys, nkeys, true);
}

/* Only a hint, since the deleter may yet abort: deleting the row is the real test. */
bool
scan_is_doomed(TupleTableSlot *slot)
{
	BufferHeapTupleTableSlot *found = (BufferHeapTupleTableSlot *) slot;
	HeapTupleHeader			  header = found->base.tuple->t_data;
	TransactionId			  deleter = InvalidTransactionId;

	Assert(TTS_IS_BUFFERTUPLE(slot));
	if ((header->t_infomask & HEAP_XMAX_INVALID) != 0)
		return false;
	LockBuffer(found->buffer, BUFFER_LOCK_SHARE);
	if (!HeapTupleHeaderIsOnlyLocked(header))
		deleter = HeapTupleHeaderGetUpdateXid(header);
	LockBuffer(found->buffer, BUFFER_LOCK_UNLOCK);
	return TransactionIdIsValid(deleter) && !TransactionIdDidAbort(deleter);
}

/* As scan_next(), with the row's values in a context that need not last as long as the scan. */
bool
scan_next_in(RowScan *scan, void *row, MemoryContext context)
{
	TupleTableSlot *slot = scan->table->state->read_slot;

	Assert(scan->table->open_scans > 0);
	CHECK_FOR_INTERRUPTS();
	if (!index_getnext_slot(scan->index, scan->direction, slot))
	{
		ExecClearTuple(slot);
		return false;
	}

	scan->doomed = scan_is_doomed(slot);
	if (row != NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(context);

		unpack_row(scan->table, slot, row);
		MemoryContextSwitchTo(caller);
	}
	ExecClearTuple(slot);
	return true;
}

/* row may be NULL. */
bool
scan_next(RowScan *scan, void *row)
{
	return scan_next_in(scan, row, CurrentMemoryContext);
}

/* As scan_next(), for counting.  Like an index-only scan, it does not read a page that is all visible. */
bool
scan_pass(RowScan *scan)
{
	TupleTableSlot *slot = scan->table->state->read_slot;
	ItemPointer		tid;

	Assert(scan->index->xs_want_itup);
	while ((tid = index_getnext_tid(scan->index, scan->direction)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (VM_ALL_VISIBLE(scan->table->relation, ItemPointerGetBlockNumber(tid), &scan->map))
		{
			PredicateLockPage(scan->table->relation, ItemPointerGetBlockNumber(tid), scan->snapshot);
			scan->doomed = false;
			return true;
		}
		if (index_fetch_heap(scan->index, slot))
		{
			scan->doomed = scan_is_doomed(slot);
			ExecClearTuple(slot);
			return true;
		}
	}
	return false;
}

void
scan_end(RowScan *scan)
{
	Assert(scan->table->open_scans > 0);
	scan->table->open_scans--;
	index_endscan(scan->index);
	if (BufferIsValid(scan->map))
		ReleaseBuffer(scan->map);
	UnregisterSnapshot(scan->snapshot);
}

bool
scan_first(Table *table, int index, ScanKey keys, int nkeys, void *row)
{
	RowScan scan;
	bool	found;

	scan_begin(&scan, table, index, keys, nkeys);
	found = scan_next(&scan, row);
	scan_end(&scan);
	return found;
}

static List *
scan_collect(RowScan *scan, List *rows, int limit)
{
	void *row = palloc(scan->table->row_size);

	while (list_length(rows) < limit && scan_next(scan, row))
	{
		rows = lappend(rows, row);
		row = palloc(scan->table->row_size);
	}
	pfree(row);
	return rows;
}

List *
scan_list(Table *table, int index, ScanKey keys, int nkeys, int limit)
{
	RowScan scan;
	List   *rows;

	scan_begin(&scan, table, index, keys, nkeys);
	rows = scan_collect(&scan, NIL, limit);
	scan_end(&scan);
	return rows;
}

/* As scan_list(), with one key. */
Inspection
scan_inspect(Table *table, int index, ScanKeyData key, int limit)
{
	Inspection		found = {0};
	TupleTableSlot *slot;
	RowScan			scan;

	scan_begin(&scan, table, index, &key, 1);
	slot = table->state->read_slot;
	while (list_length(found.rows) < limit && index_getnext_tid(scan.index, ForwardScanDirection) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (!index_fetch_heap(scan.index, slot))
		{
			found.passed += !scan.index->kill_prior_tuple;
			continue;
		}
		found.taken += !hold_slot_is_free(slot);
		found.rows = lappend(found.rows, palloc(table->row_size));
		unpack_row(table, slot, llast(found.rows));
	}
	ExecClearTuple(slot);
	scan_end(&scan);
	return found;
}

/* For a table whose first index begins with job_id. */
bool
scan_job(Table *table, int64 job_id, void *row)
{
	ScanKeyData key = scan_key_int8(1, BTEqualStrategyNumber, job_id);

	return scan_first(table, 0, &key, 1, row);
}

/*
 * The rows of these jobs, which must be in ascending order, and perhaps of a
 * few between them.  A batch is mostly runs of consecutive jobs, and each run
 * takes one descent of the index.
 */
List *
scan_jobs(Table *table, const int64 *job_ids, int count)
{
	List *rows = NIL;
	int	  last;

	for (int first = 0; first < count; first = last + 1)
	{
		ScanKeyData keys[2];
		RowScan		scan;

		last = first;
		while (last + 1 < count && job_ids[last + 1] - job_ids[last] <= MAX_GAP_IN_RUN)
			last++;

		keys[0] = scan_key_int8(1, BTGreaterEqualStrategyNumber, job_ids[first]);
		keys[1] = scan_key_int8(1, BTLessEqualStrategyNumber, job_ids[last]);
		scan_begin(&scan, table, 0, keys, lengthof(keys));
		rows = scan_collect(&scan, rows, PG_INT32_MAX);
		scan_end(&scan);
	}
	return rows;
}

/* The row with this primary key as it is at this moment, whatever the snapshot.  Its toasted values must not be read. */
RowFate
scan_peek(Table *table, int64 key, void *row)
{
	Relation		index = table_index(table, 0);
	TupleTableSlot *slot = table->state->read_slot;
	ScanKeyData		scan_key = scan_key_int8(1, BTEqualStrategyNumber, key);
	RowFate			fate = ROW_ABSENT;
	SnapshotData	dirty;
	IndexScanDesc	scan;

	InitDirtySnapshot(dirty);
	scan = compat_index_beginscan(table->relation, index, &dirty, 1);
	index_rescan(scan, &scan_key, 1, NULL, 0);
	if (index_getnext_slot(scan, ForwardScanDirection, slot))
		fate =
			TransactionIdIsValid(dirty.xmin) || TransactionIdIsValid(dirty.xmax) ? ROW_IN_FLUX : ROW_PRESENT;
	if (fate == ROW_PRESENT)
		unpack_row(table, slot, row);
	ExecClearTuple(slot);
	index_endscan(scan);
	return fate;
}
