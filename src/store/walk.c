/*
 * walk.c
 *     Reads an index a batch at a time, for the sweeper.
 *
 * Unlike a plain scan, a walk goes on exactly where its last batch ended, so
 * rows that cannot be dealt with hide none behind them.  It also jumps over the
 * dead entries that an old snapshot keeps; see shared/gaps.c.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/relscan.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "store/catalog.h"
#include "store/scan.h"
#include "store/store.h"
#include "store/unpack.h"
#include "store/walk.h"

/* Stepping over fewer dead entries than this is as cheap as descending the index again. */
#define WORTH_A_JUMP 16

typedef enum EntryState
{
	ENTRY_VISIBLE,
	ENTRY_HIDDEN,	 /* from this snapshot, but perhaps not from a later one */
	ENTRY_LINGERING, /* dead, but an older snapshot may see it; or handed over */
	ENTRY_GONE		 /* the index will skip it from now on */
} EntryState;

typedef struct Walker
{
	Snapshot			 snapshot;
	IndexScanDesc		 scan;
	IndexFetchTableData *versions; /* reads the rows that the snapshot does not show */
	TupleTableSlot		*slot;
	IndexPosition		 entry; /* the last that was read */
	int64				 before;
	GapSurvey			 survey;
	Gap					 dead; /* the run of dead entries since the last live one */
	int					 lingering;
	MemoryContext		 row_context; /* for a row that is only looked at; NULL until there is one */
} Walker;

static void
walk_seek(Walker *walker, StrategyNumber strategy, int64 key)
{
	bool		by_time = walker->scan->indexRelation->rd_opcintype[0] == TIMESTAMPTZOID;
	ScanKeyData keys[] = {(by_time ? scan_key_time : scan_key_int8)(1, strategy, key),
						  (by_time ? scan_key_time : scan_key_int8)(1, BTLessStrategyNumber, walker->before)};

	index_rescan(walker->scan, keys, lengthof(keys), NULL, 0);
}

static void
walk_begin(Walker *walker, Relation table, Relation index, int64 before, GapIndex gaps)
{
	*walker = (Walker){.snapshot = RegisterSnapshot(store_snapshot()),
					   .versions = table_index_fetch_begin(table),
					   .slot = table_slot_create(table, NULL),
					   .before = before,
					   .survey = gaps_begin_survey(gaps, before),
					   .dead = {PG_INT64_MIN, PG_INT64_MIN}};
	walker->scan = compat_index_beginscan(table, index, walker->snapshot, 2);
	walker->scan->xs_want_itup = true;
}

static void
walk_end(Walker *walker)
{
	ExecDropSingleTupleTableSlot(walker->slot);
	table_index_fetch_end(walker->versions);
	index_endscan(walker->scan);
	UnregisterSnapshot(walker->snapshot);
	if (walker->row_context != NULL)
		MemoryContextDelete(walker->row_context);
}

static bool
walk_next_entry(Walker *walker)
{
	IndexScanDesc scan = walker->scan;
	bool		  isnull;

	CHECK_FOR_INTERRUPTS();
	if (index_getnext_tid(scan, ForwardScanDirection) == NULL)
		return false;
	walker->entry.tid = scan->xs_heaptid;
	walker->entry.key = DatumGetInt64(index_getattr(scan->xs_itup, 1, scan->xs_itupdesc, &isnull));
	return true;
}

/* A deletion by this transaction does not count: it may yet be rolled back. */
static bool
walk_version_is_dead(TupleTableSlot *slot)
{
	Buffer		  buffer = ((BufferHeapTupleTableSlot *) slot)->buffer;
	TransactionId deleter;
	HTSV_Result	  state;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	state = HeapTupleSatisfiesVacuumHorizon(ExecFetchSlotHeapTuple(slot, false, NULL), buffer, &deleter);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return state == HEAPTUPLE_DEAD || state == HEAPTUPLE_RECENTLY_DEAD;
}

/* Leaves a visible row in the slot. */
static EntryState
walk_examine(Walker *walker)
{
	ItemPointerData tid = walker->entry.tid;
	bool			again = false;

	if (index_fetch_heap(walker->scan, walker->slot))
		return ENTRY_VISIBLE;
	if (walker->scan->kill_prior_tuple)
		return ENTRY_GONE;

	while (table_index_fetch_tuple(walker->versions, &tid, SnapshotAny, walker->slot, &again, NULL))
	{
		if (!walk_version_is_dead(walker->slot))
			return ENTRY_HIDDEN;
	}
	return ENTRY_LINGERING;
}

/* Ends the run of dead entries before this key, which has or may have a live row. */
static void
walk_end_dead_run(Walker *walker, int64 key)
{
	if (walker->lingering >= WORTH_A_JUMP && key > walker->dead.low)
		gaps_add(walker->survey, (Gap){walker->dead.low, Min(walker->dead.high, key - 1)});
	walker->dead.low = key < PG_INT64_MAX ? key + 1 : key;
	walker->lingering = 0;
}

static void
walk_pass_lingering(Walker *walker)
{
	Gap gap;

	walker->dead.high = walker->entry.key;
	walker->lingering = Min(walker->lingering + 1, WORTH_A_JUMP);
	if (gaps_find(walker->survey.index, walker->entry.key, &gap))
	{
		walker->dead.high = gap.high;
		walker->lingering = WORTH_A_JUMP;
		walk_seek(walker, BTGreaterStrategyNumber, gap.high);
	}
}

/* The visible row as the table's struct, or without a table just its address. */
static void *
walk_load(const Walker *walker, Table *table)
{
	void *row = palloc(table == NULL ? sizeof(ItemPointerData) : table->row_size);

	if (table != NULL)
		unpack_row(table, walker->slot, row);
	*(ItemPointer) row = walker->slot->tts_tid;
	return row;
}

/* One batch may pass any number of such rows, so they are not kept. */
static bool
walk_hands_over(Walker *walker, const Walk *walk, Table *table)
{
	MemoryContext caller = CurrentMemoryContext;
	bool		  handed_over;

	if (walker->row_context == NULL)
		walker->row_context = AllocSetContextCreate(caller, "fairsched walk", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(walker->row_context);
	handed_over = walk->hands_over(walk_load(walker, table));
	MemoryContextSwitchTo(caller);
	MemoryContextReset(walker->row_context);
	return handed_over;
}

/*
 * An index of one column orders equal keys by address, so a batch can end
 * anywhere.  In another it must end with the last row of a key.
 */
static List *
walk_batch(Walk *walk, Relation relation, Relation index, GapIndex gaps, Table *table)
{
	bool   by_address = IndexRelationGetNumberOfKeyAttributes(index) == 1;
	List  *rows = NIL;
	Walker walker;

	walk_begin(&walker, relation, index, walk->before, gaps);
	if (ItemPointerIsValid(&walk->after.tid))
	{
		walk_end_dead_run(&walker, walk->after.key);
		walk_seek(&walker, by_address ? BTGreaterEqualStrategyNumber : BTGreaterStrategyNumber,
				  walk->after.key);
	}
	else
		walk_seek(&walker, BTGreaterEqualStrategyNumber, PG_INT64_MIN);

	walk->more = false;
	while (walk_next_entry(&walker))
	{
		bool	   same_key = ItemPointerIsValid(&walk->after.tid) && walker.entry.key == walk->after.key;
		EntryState state;

		if (same_key && by_address && ItemPointerCompare(&walker.entry.tid, &walk->after.tid) <= 0)
			continue;
		walk->more = list_length(rows) >= walk->limit && (by_address || !same_key);
		if (walk->more)
			break;

		state = walk_examine(&walker);
		if (state == ENTRY_VISIBLE && walk->hands_over != NULL && walk_hands_over(&walker, walk, table))
			state = ENTRY_LINGERING;
		if (state == ENTRY_LINGERING)
			walk_pass_lingering(&walker);
		else if (state != ENTRY_GONE)
			walk_end_dead_run(&walker, walker.entry.key);
		if (state == ENTRY_VISIBLE && !(walk->skip_doomed && scan_is_doomed(walker.slot)))
		{
			rows = lappend(rows, walk_load(&walker, table));
			walk->after = walker.entry;
		}
	}
	walk_end_dead_run(&walker, PG_INT64_MAX);
	walk_end(&walker);
	return rows;
}

List *
walk_rows(Walk *walk, Table *table, int index, GapIndex gaps)
{
	Relation index_relation = table_index(table, index);

	return walk_batch(walk, table->relation, index_relation, gaps, table);
}

/* For SQL to work on: a tid[], or 0 if there is no row.  The table stays locked, so none of them moves. */
Datum
walk_addresses(Walk *walk, const char *table, const char *index, GapIndex gaps)
{
	Relation  relation = table_open(catalog_relation(table), AccessShareLock);
	Relation  index_relation = index_open(catalog_relation(index), AccessShareLock);
	List	 *rows = walk_batch(walk, relation, index_relation, gaps, NULL);
	Datum	 *addresses = palloc(list_length(rows) * sizeof(Datum));
	ListCell *cell;

	index_close(index_relation, NoLock);
	table_close(relation, NoLock);
	if (rows == NIL)
		return (Datum) 0;

	foreach(cell, rows)
		addresses[foreach_current_index(cell)] = PointerGetDatum(lfirst(cell));
	return PointerGetDatum(construct_array(addresses, list_length(rows), TIDOID, sizeof(ItemPointerData),
										   false, TYPALIGN_SHORT));
}

/* False only if the index has no live row below that key.  It does not search through what an old snapshot keeps. */
bool
walk_may_find_any_before(Table *table, int index, int64 before)
{
	Relation index_relation = table_index(table, index);
	bool	 found = false;
	Walker	 walker;

	walk_begin(&walker, table->relation, index_relation, before, GAPS_NONE);
	walk_seek(&walker, BTGreaterEqualStrategyNumber, PG_INT64_MIN);
	while (!found && walk_next_entry(&walker))
	{
		EntryState state = walk_examine(&walker);

		walker.lingering += state == ENTRY_LINGERING;
		found = state == ENTRY_VISIBLE || state == ENTRY_HIDDEN || walker.lingering == WORTH_A_JUMP;
	}
	walk_end(&walker);
	return found;
}

bool
walk_may_find_any(Table *table, int index)
{
	return walk_may_find_any_before(table, index, PG_INT64_MAX);
}
