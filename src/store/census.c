/*
 * census.c
 *     Counts open leases, those of unfinished transactions included.
 *
 * It reads the whole table twice.  The first scan sees what has not been committed,
 * but may miss a lease that a heartbeat moves behind it.  The second has a snapshot,
 * which shows each committed lease wherever it moves.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "store/census.h"
#include "store/store.h"
#include "store/table.h"

typedef struct Counter
{
	Table	  *table;
	AttrNumber project_column;
	AttrNumber slot_column;
	AttrNumber id_column;
	int32	   project_key;
	int64	   below_slot;
	HTAB	  *ids;
	int64	   ending;
} Counter;

/* NULL is 0. */
static Datum
census_read(TupleTableSlot *row, AttrNumber column, Datum zero)
{
	bool  isnull;
	Datum value = slot_getattr(row, column, &isnull);

	return isnull ? zero : value;
}

static bool
census_covers(const Counter *counter, TupleTableSlot *row)
{
	return DatumGetInt32(census_read(row, counter->project_column, Int32GetDatum(0))) ==
			   counter->project_key &&
		   DatumGetInt64(census_read(row, counter->slot_column, Int64GetDatum(0))) < counter->below_slot;
}

/* May this version be live once every other transaction has ended? */
static bool
census_may_live(Counter *counter, TupleTableSlot *row)
{
	Buffer		  buffer = ((BufferHeapTupleTableSlot *) row)->buffer;
	HeapTuple	  tuple = ExecFetchSlotHeapTuple(row, false, NULL);
	TransactionId deleter;
	HTSV_Result	  state;
	bool		  deleted_here;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	state = HeapTupleSatisfiesVacuumHorizon(tuple, buffer, &deleter);
	deleted_here = state == HEAPTUPLE_DELETE_IN_PROGRESS &&
				   TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetUpdateXid(tuple->t_data));
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);

	counter->ending += deleted_here;
	return !deleted_here && state != HEAPTUPLE_DEAD && state != HEAPTUPLE_RECENTLY_DEAD;
}

static void
census_scan(Counter *counter, Snapshot snapshot)
{
	TupleTableSlot *row = counter->table->state->read_slot;
	TableScanDesc	scan = table_beginscan(counter->table->relation, snapshot, 0, NULL);

	while (table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		CHECK_FOR_INTERRUPTS();
		if (census_covers(counter, row) && (snapshot != SnapshotAny || census_may_live(counter, row)))
		{
			int64 id = DatumGetInt64(census_read(row, counter->id_column, Int64GetDatum(0)));

			hash_search(counter->ids, &id, HASH_ENTER, NULL);
		}
	}
	ExecClearTuple(row);
	table_endscan(scan);
}

/* Of a project's leases that have no slot, or one with a lower number. */
Census
census_take(Table *open_leases, int32 project_key, int64 below_slot)
{
	HASHCTL options = {.keysize = sizeof(int64), .entrysize = sizeof(int64), .hcxt = CurrentMemoryContext};
	Counter counter = {open_leases, .project_key = project_key, .below_slot = below_slot};
	Census	census;

	table_use(open_leases);
	counter.project_column = get_attnum(open_leases->relid, "project_key");
	counter.slot_column = get_attnum(open_leases->relid, "slot");
	counter.id_column = get_attnum(open_leases->relid, "assignment_id");
	counter.ids = hash_create("fairsched census", 64, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

	census_scan(&counter, SnapshotAny);
	store_see_latest();
	census_scan(&counter, store_snapshot());
	store_refresh();

	census = (Census){hash_get_num_entries(counter.ids), counter.ending,
					  RelationGetNumberOfBlocks(open_leases->relation)};
	hash_destroy(counter.ids);
	return census;
}
