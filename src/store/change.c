/*
 * change.c
 *     The rows that a call has changed, for its AFTER triggers.
 *
 * Foreign keys and deferrable constraints are such triggers too.  A trigger may
 * call fairsched again, so none can run while the engine is at work.  The
 * addresses of the rows are logged instead, and later handed to PostgreSQL's own
 * queue of trigger events, as if one statement had changed each table.  Until
 * the transaction ends, nothing can remove a version that it wrote or deleted.
 *
 * Triggers written in C run first, for all the tables.  That is how pg_repack
 * and its like capture changes, and they must hear of this call's version of a
 * row before that of a call which another trigger makes.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "compat.h"
#include "store/change.h"
#include "store/usercode.h"

#define FIRST_CAPACITY 16

typedef struct Change
{
	Oid				relid;
	ItemPointerData old_tid;  /* invalid for an insertion */
	ItemPointerData new_tid;  /* invalid for a deletion */
	List		   *rechecks; /* deferrable indexes in which the new version may conflict */
} Change;

/* The changes to one table, as a statement of the executor's. */
typedef struct Replay
{
	EState		   *estate;
	ResultRelInfo  *target;
	Bitmapset	  **updated_columns; /* where UPDATE OF looks */
	Bitmapset	   *ever_updated;
	TupleTableSlot *old_slot;
	TupleTableSlot *new_slot;

	/* By command. */
	bool					happened[CMD_DELETE + 1];
	TransitionCaptureState *captures[CMD_DELETE + 1];
} Replay;

/* For a table that has triggers.  old_tid is NULL for an insertion, and new_tid for a deletion. */
void
change_record(ChangeLog *log, Relation relation, ItemPointer old_tid, ItemPointer new_tid,
			  const List *rechecks)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	Change		  change = {.relid = RelationGetRelid(relation), .rechecks = list_copy(rechecks)};

	if (old_tid != NULL)
		change.old_tid = *old_tid;
	if (new_tid != NULL)
		change.new_tid = *new_tid;

	if (log->count == log->capacity)
	{
		log->capacity = Max(2 * log->capacity, FIRST_CAPACITY);
		log->changes = log->changes == NULL ? palloc(log->capacity * sizeof(Change))
											: repalloc_huge(log->changes, log->capacity * sizeof(Change));
	}
	log->changes[log->count++] = change;
	MemoryContextSwitchTo(caller);
}

static void
change_fetch(const Replay *replay, ItemPointer tid, TupleTableSlot *slot)
{
	Relation relation = replay->target->ri_RelationDesc;

	if (!table_tuple_fetch_row_version(relation, tid, SnapshotAny, slot))
		elog(ERROR, "could not fetch a changed row of \"%s\"", RelationGetRelationName(relation));
}

/* The store writes whole rows, so a column counts as updated if its value has changed. */
static Bitmapset *
change_differing_columns(const Replay *replay)
{
	TupleTableSlot *before = replay->old_slot;
	TupleTableSlot *after = replay->new_slot;
	MemoryContext	caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(replay->estate));
	Bitmapset	   *columns = NULL;

	slot_getallattrs(before);
	slot_getallattrs(after);
	for (int i = 0; i < before->tts_tupleDescriptor->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(before->tts_tupleDescriptor, i);
		bool			  same = before->tts_isnull[i] == after->tts_isnull[i];

		/* The first comparison spares fetching a toasted value that was left in place. */
		if (same && !before->tts_isnull[i])
			same = datumIsEqual(before->tts_values[i], after->tts_values[i], attribute->attbyval,
								attribute->attlen) ||
				   datum_image_eq(before->tts_values[i], after->tts_values[i], attribute->attbyval,
								  attribute->attlen);
		if (!same)
			columns = bms_add_member(columns, attribute->attnum - FirstLowInvalidHeapAttributeNumber);
	}
	MemoryContextSwitchTo(caller);
	return bms_copy(columns);
}

static void
change_queue_row_events(Replay *replay, Change *change)
{
	ResultRelInfo *target = replay->target;
	CmdType		   command = !ItemPointerIsValid(&change->old_tid)	 ? CMD_INSERT
							 : !ItemPointerIsValid(&change->new_tid) ? CMD_DELETE
																	 : CMD_UPDATE;

	if (!replay->happened[command])
		replay->captures[command] = MakeTransitionCaptureState(target->ri_TrigDesc, change->relid, command);
	replay->happened[command] = true;

	if (command != CMD_DELETE)
		change_fetch(replay, &change->new_tid, replay->new_slot);

	if (command == CMD_INSERT)
		ExecARInsertTriggers(replay->estate, target, replay->new_slot, change->rechecks,
							 replay->captures[command]);
	else if (command == CMD_DELETE)
		ExecARDeleteTriggers(replay->estate, target, &change->old_tid, NULL, replay->captures[command],
							 false);
	else
	{
		change_fetch(replay, &change->old_tid, replay->old_slot);
		*replay->updated_columns = change_differing_columns(replay);
		replay->ever_updated = bms_add_members(replay->ever_updated, *replay->updated_columns);
		ExecARUpdateTriggers(replay->estate, target, NULL, NULL, &change->old_tid, NULL, replay->new_slot,
							 change->rechecks, replay->captures[command], false);
	}
	ResetPerTupleExprContext(replay->estate);
}

static void
change_queue_statement_events(const Replay *replay)
{
	*replay->updated_columns = replay->ever_updated;
	if (replay->happened[CMD_DELETE])
		ExecASDeleteTriggers(replay->estate, replay->target, replay->captures[CMD_DELETE]);
	if (replay->happened[CMD_UPDATE])
		ExecASUpdateTriggers(replay->estate, replay->target, replay->captures[CMD_UPDATE]);
	if (replay->happened[CMD_INSERT])
		ExecASInsertTriggers(replay->estate, replay->target, replay->captures[CMD_INSERT]);
}

static bool
change_trigger_is_in_c(const Trigger *trigger)
{
	HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(trigger->tgfoid));
	bool	  in_c;

	if (!HeapTupleIsValid(function))
		elog(ERROR, "cache lookup failed for function %u", trigger->tgfoid);
	in_c = ((Form_pg_proc) GETSTRUCT(function))->prolang == ClanguageId;
	ReleaseSysCache(function);
	return in_c;
}

static bool
change_has_triggers(const TriggerDesc *triggers, bool in_c)
{
	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		if (change_trigger_is_in_c(&triggers->triggers[i]) == in_c)
			return true;
	}
	return false;
}

/* Fires those of one table's triggers that are written in C, or else the others. */
static void
change_replay(const ChangeLog *log, Relation relation, bool in_c)
{
	Replay		  replay = {CreateExecutorState()};
	MemoryContext caller = MemoryContextSwitchTo(replay.estate->es_query_cxt);
	TriggerDesc	 *triggers;

	replay.updated_columns = compat_init_range_table(replay.estate, relation);
	replay.target = makeNode(ResultRelInfo);
	ExecInitResultRelation(replay.estate, replay.target, 1);
	replay.old_slot = table_slot_create(relation, &replay.estate->es_tupleTable);
	replay.new_slot = table_slot_create(relation, &replay.estate->es_tupleTable);

	/* The target has its own copy of the triggers. */
	triggers = replay.target->ri_TrigDesc;
	for (int i = 0; i < triggers->numtriggers; i++)
	{
		if (change_trigger_is_in_c(&triggers->triggers[i]) != in_c)
			triggers->triggers[i].tgenabled = TRIGGER_DISABLED;
	}

	AfterTriggerBeginQuery();
	for (int i = log->fired; i < log->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (log->changes[i].relid == RelationGetRelid(relation))
			change_queue_row_events(&replay, &log->changes[i]);
	}
	change_queue_statement_events(&replay);
	AfterTriggerEndQuery(replay.estate);

	ExecResetTupleTable(replay.estate->es_tupleTable, false);
	ExecCloseResultRelations(replay.estate);
	ExecCloseRangeTableRelations(replay.estate);
	MemoryContextSwitchTo(caller);
	FreeExecutorState(replay.estate);
}

static void
change_replay_tables(const ChangeLog *log, const List *relations, bool in_c, bool as_owner, bool restricted)
{
	ListCell *cell;

	foreach(cell, relations)
	{
		Relation relation = lfirst(cell);
		Identity caller = {InvalidOid};

		if (!change_has_triggers(relation->trigdesc, in_c))
			continue;
		if (as_owner)
			caller = usercode_become(relation->rd_rel->relowner, restricted);
		change_replay(log, relation, in_c);
		usercode_revert(caller);
	}
}

/* Fires the triggers of the changes since the last time.  The log must be out of the reach of a nested call. */
void
change_fire_triggers(ChangeLog *log, bool as_owner, bool restricted)
{
	List	 *relids = NIL;
	List	 *relations = NIL;
	ListCell *cell;

	Assert(ActiveSnapshotSet());
	for (int i = log->fired; i < log->count; i++)
		relids = list_append_unique_oid(relids, log->changes[i].relid);

	/* While they are open, no trigger can truncate or rewrite one whose turn is yet to come. */
	foreach(cell, relids)
		relations = lappend(relations, table_open(lfirst_oid(cell), NoLock));
	change_replay_tables(log, relations, true, as_owner, restricted);
	change_replay_tables(log, relations, false, as_owner, restricted);
	foreach(cell, relations)
		table_close(lfirst(cell), NoLock);

	list_free(relations);
	list_free(relids);
	log->fired = log->count;
}
