/*
 * indexing.c
 *     Gives new rows and versions their index entries.
 *
 * A simple index is a B-tree of plain columns that has an entry for every row,
 * and is unique at once or not at all.  Its entries are made here.  Every other
 * kind is left to the executor.
 */
#include "postgres.h"

#include "access/htup_details.h"

#include "store/indexing.h"

/* The struct has integers and times as they are stored, which spares taking the tuple apart. */
static Datum
indexing_key(const TableState *state, AttrNumber column, const char *row, TupleTableSlot *slot, bool *isnull)
{
	const Field *field = &state->fields[column - 1];
	bool		 as_stored =
		field->type == COLUMN_INT4 || field->type == COLUMN_INT8 || field->type == COLUMN_TIMESTAMP;

	if (!as_stored || !field->by_value || !field->not_null)
		return slot_getattr(slot, column, isnull);
	*isnull = false;
	return fetch_att(row + field->offset, true, field->length);
}

/*
 * No update changes the columns of the table's own unique indexes, and the check
 * would visit every version that an old snapshot keeps alive.
 */
static IndexUniqueCheck
indexing_check(const TableIndex *index, CmdType command)
{
	if (command == CMD_UPDATE && index->is_own)
		return UNIQUE_CHECK_NO;
	return index->relation->rd_index->indisunique ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO;
}

/* The rows have just been stored from the first write slots. */
void
indexing_add_simple(Table *table, const ListCell *rows, int count, CmdType command)
{
	TableState *state = table->state;

	for (TableIndex *index = state->indexes; index < &state->indexes[state->count_indexes]; index++)
	{
		Relation relation;

		if (!index->is_simple)
			continue;
		relation = table_open_index(index);
		for (int i = 0; i < count; i++)
		{
			TupleTableSlot *slot = state->write_slots[i];
			Datum			values[INDEX_MAX_KEYS];
			bool			nulls[INDEX_MAX_KEYS];

			for (int key = 0; key < relation->rd_index->indnatts; key++)
				values[key] = indexing_key(state, relation->rd_index->indkey.values[key], lfirst(&rows[i]),
										   slot, &nulls[key]);
			index_insert(relation, values, nulls, &slot->tts_tid, table->relation,
						 indexing_check(index, command), command == CMD_UPDATE, index->info);
		}
	}
}

static bool
indexing_evaluate(const TableState *state, IndexInfo *info, TupleTableSlot *slot)
{
	ExprContext *context = GetPerTupleExprContext(state->estate);

	if (info->ii_Predicate == NIL)
		return true;
	if (info->ii_PredicateState == NULL)
		info->ii_PredicateState = ExecPrepareQual(info->ii_Predicate, state->estate);
	context->ecxt_scantuple = slot;
	return ExecQualAndReset(info->ii_PredicateState, context);
}

/* Does the row belong in this index, which is not simple? */
static bool
indexing_takes(const Table *table, const TableIndex *index, const void *row, TupleTableSlot *slot)
{
	if (index->has_known_predicate && table->predicate->fails(row))
	{
		Assert(!indexing_evaluate(table->state, index->info, slot));
		return false;
	}
	return index->info->ii_ReadyForInserts && indexing_evaluate(table->state, index->info, slot);
}

/* Opens only those that the row belongs in.  Returns the deferrable indexes in which it may conflict. */
List *
indexing_add_others(Table *table, const void *row, TupleTableSlot *slot, CmdType command, Reindex reindex)
{
	TableState *state = table->state;
	Relation   *given = NULL;
	List	   *rechecks;

	for (int i = 0; i < state->count_indexes; i++)
	{
		TableIndex *index = &state->indexes[i];

		if (index->is_simple || !indexing_takes(table, index, row, slot))
			continue;
		if (given == NULL)
			given = palloc0(state->count_indexes * sizeof(Relation));
		given[i] = table_open_index(index);
	}
	if (given == NULL)
		return NIL;

	/* The executor passes over those that it is not given. */
	state->target->ri_IndexRelationDescs = given;
	rechecks = compat_index_row(table_target(table), slot, state->estate, command == CMD_UPDATE, reindex);
	ResetPerTupleExprContext(state->estate);
	return rechecks;
}
