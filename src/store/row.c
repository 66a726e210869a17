/*
 * row.c
 *     Inserts, locks, updates and deletes rows.
 *
 * Whatever the executor would do for a write is done here or in indexing.c, or
 * logged for the triggers that change.c fires, or refused by vet.c.
 *
 * Above READ COMMITTED, a row that has changed since the snapshot raises the
 * usual serialization failure.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/multixact.h"
#include "access/xact.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "store/indexing.h"
#include "store/pack.h"
#include "store/row.h"
#include "store/statement.h"
#include "store/store.h"
#include "store/unpack.h"
#include "store/usercode.h"
#include "store/vet.h"

/* For one write at a time: nothing that runs during a write may begin another. */
static MemoryContext scratch;

/* What row_end_write() needs. */
typedef struct Write
{
	MemoryContext	caller;
	ExpressionScope scope;
} Write;

static inline void
row_check_write(const Table *table, CmdType command)
{
	Assert(store_access() != STORE_READ);
	if (unlikely(table->relation->trigdesc != NULL || table->relation->rd_rules != NULL))
		vet_write(table->relation, command);
	if (command != CMD_INSERT)
		CheckCmdReplicaIdentity(table->relation, command);
}

static inline void
row_record_change(const Table *table, ItemPointer old_tid, ItemPointer new_tid, const List *rechecks)
{
	if (unlikely(table->relation->trigdesc != NULL))
		change_record(store_changes(), table->relation, old_tid, new_tid, rechecks);
}

static void
row_begin_write(Write *write, const Table *table, CmdType command)
{
	row_check_write(table, command);
	if (scratch == NULL)
		scratch = AllocSetContextCreate(TopMemoryContext, "fairsched write", ALLOCSET_DEFAULT_SIZES);

	/* A write that failed has left its rows here. */
	MemoryContextReset(scratch);
	write->caller = MemoryContextSwitchTo(scratch);
	if (table->state->has_expressions)
		usercode_enter(&write->scope, table->relation, store_is_sweeping());
}

static void
row_end_write(const Write *write, const TableState *state)
{
	if (state->has_expressions)
		usercode_leave(&write->scope);
	MemoryContextSwitchTo(write->caller);
	MemoryContextReset(scratch);
}

/* Puts a row in one of the write slots. */
static TupleTableSlot *
row_form(Table *table, int slot_number, const void *row)
{
	TableState	   *state = table->state;
	TupleTableSlot *slot = state->write_slots[slot_number];

	if (slot == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(state->context);

		slot = state->write_slots[slot_number] =
			MakeSingleTupleTableSlot(state->descriptor, &TTSOpsHeapTuple);
		MemoryContextSwitchTo(caller);
	}

	ExecStoreHeapTuple(pack_row(table, row), slot, true);
	slot->tts_tableOid = table->relid;

	/* pack_row() has seen to NOT NULL. */
	if (state->has_checks)
	{
		ExecConstraints(table_target(table), slot, state->estate);
		ResetPerTupleExprContext(state->estate);
	}
	return slot;
}

static void
row_insert_batch(Table *table, const ListCell *rows, int count)
{
	TableState *state = table_use(table);
	Write		write;

	row_begin_write(&write, table, CMD_INSERT);
	for (int i = 0; i < count; i++)
		row_form(table, i, lfirst(&rows[i]));

	if (count == 1)
		simple_table_tuple_insert(table->relation, state->write_slots[0]);
	else
		table_multi_insert(table->relation, state->write_slots, count, GetCurrentCommandId(true), 0, NULL);

	indexing_add_simple(table, rows, count, CMD_INSERT);
	for (int i = 0; i < count; i++)
	{
		TupleTableSlot *slot = state->write_slots[i];
		List *rechecks = indexing_add_others(table, lfirst(&rows[i]), slot, CMD_INSERT, REINDEX_EVERYTHING);

		row_record_change(table, NULL, &slot->tts_tid, rechecks);
		*(ItemPointer) lfirst(&rows[i]) = slot->tts_tid;
		ExecClearTuple(slot);
	}
	row_end_write(&write, state);
}

void
row_insert(Table *table, void *row)
{
	ListCell cell = {.ptr_value = row};

	row_insert_batch(table, &cell, 1);
}

void
row_insert_all(Table *table, const List *rows)
{
	for (int first = 0; first < list_length(rows); first += TABLE_INSERT_BATCH)
	{
		CHECK_FOR_INTERRUPTS();
		row_insert_batch(table, list_nth_cell(rows, first),
						 Min(list_length(rows) - first, TABLE_INSERT_BATCH));
	}
}

/* The conflict is on the primary key alone.  One in a unique index of the admin's is an error. */
static Statement *
row_make_insert(Table *table)
{
	TupleDesc	   descriptor = table->state->descriptor;
	Form_pg_index  key = table_index(table, 0)->rd_index;
	Statement	  *insert = MemoryContextAllocZero(TopMemoryContext, sizeof(Statement));
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "INSERT INTO fairsched.%s (", table->name);
	for (int i = 0; i < table->ncolumns; i++)
		appendStringInfo(&sql, "%s%s", i > 0 ? ", " : "", table->columns[i].name);
	appendStringInfoString(&sql, ") VALUES (");
	for (int i = 0; i < table->ncolumns; i++)
		appendStringInfo(&sql, "%s$%d", i > 0 ? ", " : "", i + 1);
	appendStringInfoString(&sql, ") ON CONFLICT (");
	for (int i = 0; i < key->indnkeyatts; i++)
		appendStringInfo(&sql, "%s%s", i > 0 ? ", " : "",
						 NameStr(TupleDescAttr(descriptor, key->indkey.values[i] - 1)->attname));
	appendStringInfoString(&sql, ") DO NOTHING");
	insert->sql = MemoryContextStrdup(TopMemoryContext, sql.data);
	return insert;
}

/* Returns false if the key is taken, after waiting for a rival to commit.  No scan may be open. */
bool
row_insert_if_new(Table *table, const void *row)
{
	TableState *state = table_use(table);
	Datum	   *values = palloc(state->descriptor->natts * sizeof(Datum));
	bool	   *nulls = palloc(state->descriptor->natts * sizeof(bool));
	Argument	arguments[TABLE_MAX_COLUMNS];

	row_check_write(table, CMD_INSERT);
	heap_deform_tuple(pack_row(table, row), state->descriptor, values, nulls);
	for (int i = 0; i < state->descriptor->natts; i++)
	{
		const Field *field = &state->fields[i];

		if (field->type != COLUMN_DROPPED)
			arguments[field->column] =
				(Argument){values[i], table_column_type(&table->columns[field->column]), nulls[i]};
	}

	if (table->insert == NULL)
		table->insert = row_make_insert(table);
	return statement_run_as(table->relation->rd_rel->relowner, table->insert, arguments, table->ncolumns) > 0;
}

static void
row_check_serializable(TM_Result result)
{
	if (result == TM_Invisible || result == TM_SelfModified)
		elog(ERROR, "fairsched used a row that it had already changed");

	if ((result == TM_Updated || result == TM_Deleted) && IsolationUsesXactSnapshot())
		ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
						errmsg("could not serialize access due to concurrent update"),
						errhint("Retry the transaction, or call fairsched in READ COMMITTED.")));
}

/* Leaves the newest version in the read slot, and its address in *tid. */
static TM_Result
row_take_lock(Table *table, ItemPointer tid, LockTupleMode mode, LockWaitPolicy wait, TM_FailureData *failure)
{
	TupleTableSlot *slot = table_use(table)->read_slot;
	Snapshot		snapshot = store_snapshot();
	uint8			flags = IsolationUsesXactSnapshot() ? 0 : TUPLE_LOCK_FLAG_FIND_LAST_VERSION;
	TM_Result		result;

	Assert(store_access() != STORE_READ);
	if (mode == LockTupleKeyShare)
		flags |= TUPLE_LOCK_FLAG_LOCK_UPDATE_IN_PROGRESS;
	result = table_tuple_lock(table->relation, tid, snapshot, slot, GetCurrentCommandId(true), mode, wait,
							  flags, failure);
	row_check_serializable(result);
	return result;
}

/*
 * Locks a row's newest version, and reads it again if that is not the one
 * given.  Returns false if it is gone, or locked and the caller will not wait.
 * As in an UPDATE, the check of a foreign key that points here is not in its way.
 */
bool
row_lock(Table *table, void *row, LockWaitPolicy wait)
{
	ItemPointerData tid = *(ItemPointer) row;
	TM_FailureData	failure;
	bool			locked = row_take_lock(table, &tid, LockTupleNoKeyExclusive, wait, &failure) == TM_Ok;

	if (locked && failure.traversed)
	{
		unpack_row(table, table->state->read_slot, row);
		*(ItemPointer) row = tid;
	}
	ExecClearTuple(table->state->read_slot);
	if (locked)
		store_note_row_lock();
	return locked;
}

/* Keeps a row from being deleted, as a foreign key's check does, but not from being updated.  False if it is gone. */
bool
row_pin(Table *table, const void *row)
{
	ItemPointerData tid = *(const ItemPointerData *) row;
	TM_FailureData	failure;
	bool			pinned = row_take_lock(table, &tid, LockTupleKeyShare, LockWaitBlock, &failure) == TM_Ok;

	ExecClearTuple(table->state->read_slot);
	return pinned;
}

static bool
row_holds_lock(HeapTupleHeader header)
{
	TransactionId	 xmax = HeapTupleHeaderGetRawXmax(header);
	MultiXactMember *members;
	int				 count;

	if ((header->t_infomask & HEAP_XMAX_INVALID) != 0)
		return false;
	if ((header->t_infomask & HEAP_XMAX_IS_MULTI) == 0)
		return TransactionIdIsCurrentTransactionId(xmax);

	count = GetMultiXactIdMembers(xmax, &members, false, HEAP_XMAX_IS_LOCKED_ONLY(header->t_infomask));
	for (int i = 0; i < count; i++)
	{
		if (TransactionIdIsCurrentTransactionId(members[i].xid))
			return true;
	}
	return false;
}

/* Has this transaction locked this version of the row, or written it? */
bool
row_is_locked(Table *table, const void *row)
{
	HeapTupleData tuple = {.t_self = *(const ItemPointerData *) row};
	Buffer		  buffer;
	bool		  locked;

	table_use(table);
	if (!heap_fetch(table->relation, SnapshotAny, &tuple, &buffer, false))
		return false;
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	locked = TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(tuple.t_data)) ||
			 row_holds_lock(tuple.t_data);
	UnlockReleaseBuffer(buffer);
	return locked;
}

/* The caller holds the row's lock, or another that every writer of the row takes. */
void
row_update(Table *table, void *row)
{
	TableState	   *state = table_use(table);
	TupleTableSlot *slot;
	Reindex			reindex;
	List		   *rechecks = NIL;
	Write			write;

	row_begin_write(&write, table, CMD_UPDATE);
	slot = row_form(table, 0, row);
	reindex = compat_update_row(table->relation, (ItemPointer) row, slot);
	if (reindex == REINDEX_EVERYTHING)
		indexing_add_simple(table, &(ListCell){.ptr_value = row}, 1, CMD_UPDATE);
	if (reindex != REINDEX_NOTHING)
		rechecks = indexing_add_others(table, row, slot, CMD_UPDATE, reindex);

	row_record_change(table, (ItemPointer) row, &slot->tts_tid, rechecks);
	*(ItemPointer) row = slot->tts_tid;
	ExecClearTuple(slot);
	row_end_write(&write, state);
}

/*
 * Returns false if this version has been updated or deleted.  With LockWaitSkip
 * this is SKIP LOCKED and DELETE in one step and one WAL record, and a row that
 * has gone is skipped at any isolation level.
 */
bool
row_delete(Table *table, const void *row, LockWaitPolicy wait)
{
	ItemPointerData tid = *(const ItemPointerData *) row;
	TM_FailureData	failure;
	TM_Result		result;

	table_use(table);
	row_check_write(table, CMD_DELETE);
	result = table_tuple_delete(table->relation, &tid, GetCurrentCommandId(true), InvalidSnapshot,
								InvalidSnapshot, wait == LockWaitBlock, &failure, false);
	if (wait == LockWaitBlock)
		row_check_serializable(result);
	if (result == TM_Ok)
		row_record_change(table, &tid, NULL, NIL);
	return result == TM_Ok;
}
