/*
 * table.c
 *     Opens the extension's tables, and caches what is needed to use them.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/ruleutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "compat.h"
#include "store/catalog.h"
#include "store/table.h"
#include "store/usercode.h"
#include "store/vet.h"

static Table   *tables;
static Table   *open_tables;
static LOCKMODE lock_mode;
static bool		code_runs_as_owner;

/* The transaction that last altered a table whose state has just been built. */
static TransactionId altered_by;

static void
table_invalidate(Datum arg, Oid relid)
{
	for (Table *table = tables; table != NULL; table = table->next)
	{
		if (OidIsValid(relid) && relid != table->relid)
			continue;
		table->valid = false;
		table->invalidations++;
	}
}

/* A prepared expression may have a function's body inlined, or a domain's constraints. */
static void
table_invalidate_expressions(Datum arg, int cache_id, uint32 hash)
{
	for (Table *table = tables; table != NULL; table = table->next)
	{
		if (table->valid && table->state->has_expressions)
			table->valid = false;
	}
}

static void
table_enlist(Table *table)
{
	for (Table *known = tables; known != NULL; known = known->next)
	{
		if (known == table)
			return;
	}
	if (tables == NULL)
	{
		CacheRegisterRelcacheCallback(table_invalidate, (Datum) 0);
		CacheRegisterSyscacheCallback(PROCOID, table_invalidate_expressions, (Datum) 0);
		CacheRegisterSyscacheCallback(CONSTROID, table_invalidate_expressions, (Datum) 0);
	}
	table->next = tables;
	tables = table;
}

Oid
table_column_type(const Column *column)
{
	static const Oid types[] = {
		[COLUMN_BOOL] = BOOLOID,
		[COLUMN_INT4] = INT4OID,
		[COLUMN_INT8] = INT8OID,
		[COLUMN_ORDINAL] = INT8OID,
		[COLUMN_FLOAT8] = FLOAT8OID,
		[COLUMN_TIMESTAMP] = TIMESTAMPTZOID,
		[COLUMN_DURATION] = INTERVALOID,
		[COLUMN_ROLE] = REGROLEOID,
		[COLUMN_UUID] = UUIDOID,
		[COLUMN_ADDRESS] = TIDOID,
		[COLUMN_TEXT] = TEXTOID,
		[COLUMN_LABEL] = TEXTOID,
		[COLUMN_JSONB] = JSONBOID,
		[COLUMN_INT4_ARRAY] = INT4ARRAYOID,
		[COLUMN_FLOAT8_ARRAY] = FLOAT8ARRAYOID,
		[COLUMN_NUMERIC_ARRAY] = NUMERICARRAYOID,
		[COLUMN_TEXT_ARRAY] = TEXTARRAYOID,
	};

	return column->type == COLUMN_DATUM ? column->sql_type : types[column->type];
}

static const Column *
table_find_column(const Table *table, Form_pg_attribute attribute)
{
	for (int i = 0; i < table->ncolumns; i++)
	{
		const Column *column = &table->columns[i];

		if (strcmp(NameStr(attribute->attname), column->name) == 0 &&
			attribute->atttypid == table_column_type(column))
			return column;
	}
	catalog_report_damage(table->name);
}

/* Is what stands for NULL also a value, which a NOT NULL column can store? */
static bool
table_column_has_zero(const Column *column)
{
	return !column->optional && (column->type == COLUMN_INT4 || column->type == COLUMN_INT8 ||
								 column->type == COLUMN_FLOAT8 || column->type == COLUMN_DURATION);
}

static Field
table_make_field(const Table *table, int position)
{
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(table->relation), position);
	Field			  field = {.type = COLUMN_DROPPED,
							   .length = attribute->attlen,
							   .alignment = (uint8) att_align_nominal(1, attribute->attalign),
							   .by_value = attribute->attbyval,
							   .packable = attribute->attstorage != TYPSTORAGE_PLAIN};
	const Column	 *column;

	if (attribute->attisdropped)
		return field;
	column = table_find_column(table, attribute);
	field.column = (uint8) (column - table->columns);
	field.type = column->type;
	field.offset = (uint16) column->offset;
	field.not_null = attribute->attnotnull;
	field.stores_zero = field.not_null && table_column_has_zero(column);
	return field;
}

/* A column that the struct lacks would be lost at the next update. */
static void
table_map_columns(Table *table)
{
	TableState *state = table->state;
	int			live = 0;

	state->count_fields = RelationGetDescr(table->relation)->natts;
	state->fields = palloc(state->count_fields * sizeof(Field));
	for (int i = 0; i < state->count_fields; i++)
	{
		Field *field = &state->fields[i];

		*field = table_make_field(table, i);
		if (field->type == COLUMN_DROPPED)
			continue;
		live++;
		state->fixed_size += field->alignment - 1 + (field->length > 0 ? field->length : VARHDRSZ);
		if (field->length < 0)
			state->varying[state->count_varying++] = field;
	}
	if (live != table->ncolumns || table->relation->rd_tableam != GetHeapamTableAmRoutine())
		catalog_report_damage(table->name);
}

static TableIndex *
table_find_index(TableState *state, const char *name)
{
	for (int i = 0; i < state->count_indexes; i++)
	{
		Relation index = state->indexes[i].relation;

		if (strcmp(RelationGetRelationName(index), name) == 0 && index->rd_index->indisvalid)
			return &state->indexes[i];
	}
	catalog_report_damage(name);
}

/* By its text and not by the index's name, since an admin may have made that index anew. */
static bool
table_knows_predicate(const Table *table, List *predicate)
{
	Identity caller;
	char	*sql;

	if (table->predicate == NULL || predicate == NIL)
		return false;

	/* With the caller's search_path, another schema's operator could pass for the built-in one. */
	caller = usercode_become(GetUserId(), false);
	sql = deparse_expression((Node *) make_ands_explicit(predicate),
							 deparse_context_for(table->name, table->relid), false, false);
	usercode_revert(caller);
	return strcmp(sql, table->predicate->sql) == 0;
}

static TableIndex
table_make_index(const Table *table, Oid relid)
{
	Relation   relation = index_open(relid, lock_mode);
	IndexInfo *info = BuildIndexInfo(relation);
	TableIndex index = {relation, info, relid};

	index.is_simple = info->ii_Am == BTREE_AM_OID && info->ii_ReadyForInserts &&
					  info->ii_Expressions == NIL && info->ii_Predicate == NIL &&
					  info->ii_ExclusionOps == NULL && relation->rd_index->indimmediate;
	index.has_known_predicate = table_knows_predicate(table, info->ii_Predicate);
	return index;
}

/* Opens every index, an admin's own included.  ExecOpenIndices() would refuse on a standby. */
static void
table_map_indexes(Table *table)
{
	TableState	  *state = table->state;
	ResultRelInfo *target = state->target;
	List		  *relids = RelationGetIndexList(table->relation);
	int			   count = list_length(relids);

	state->indexes = palloc(count * sizeof(TableIndex));
	target->ri_IndexRelationInfo = palloc(count * sizeof(IndexInfo *));
	for (int i = 0; i < count; i++)
	{
		TableIndex index = state->indexes[i] = table_make_index(table, list_nth_oid(relids, i));

		target->ri_IndexRelationInfo[i] = index.info;
		state->has_expressions |= index.info->ii_Expressions != NIL || index.info->ii_Predicate != NIL;
	}
	state->count_indexes = target->ri_NumIndices = count;

	for (int i = 0; i < TABLE_MAX_INDEXES && table->index_names[i] != NULL; i++)
	{
		state->named[i] = table_find_index(state, table->index_names[i]);
		state->named[i]->is_own = true;
	}
}

static TransactionId
table_last_altered_by(Oid relid)
{
	HeapTuple	  tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	TransactionId xid;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for relation %u", relid);
	xid = HeapTupleHeaderGetXmin(tuple->t_data);
	ReleaseSysCache(tuple);
	return xid;
}

/* Was the table that has just been opened altered after this snapshot was taken?  Says so only once. */
bool
table_was_altered_since(Snapshot snapshot)
{
	TransactionId xid = altered_by;

	if (likely(!TransactionIdIsValid(xid)))
		return false;
	altered_by = InvalidTransactionId;
	return !TransactionIdIsCurrentTransactionId(xid) && XidInMVCCSnapshot(xid, snapshot);
}

static void
table_build_state(Table *table)
{
	MemoryContext context =
		AllocSetContextCreate(CacheMemoryContext, "fairsched table", ALLOCSET_DEFAULT_SIZES);
	MemoryContext	caller = MemoryContextSwitchTo(context);
	TableState	   *state = palloc0(sizeof(TableState));
	ExpressionScope scope;

	if (table->state != NULL)
		MemoryContextDelete(table->state->context);
	state->context = context;
	table->state = state;

	/* Set first, so that an invalidation during the work below is not lost. */
	table->valid = true;

	altered_by = table_last_altered_by(table->relid);
	vet_table(table->relation);

	/* First, so that the fields lie next to the state, which every row reads too. */
	table_map_columns(table);
	state->descriptor = CreateTupleDescCopyConstr(RelationGetDescr(table->relation));
	state->has_checks = state->descriptor->constr != NULL && state->descriptor->constr->num_check > 0;
	state->has_expressions = state->has_checks;
	state->read_slot = MakeSingleTupleTableSlot(state->descriptor, &TTSOpsBufferHeapTuple);
	state->estate = CreateExecutorState();
	state->target = makeNode(ResultRelInfo);
	InitResultRelInfo(state->target, table->relation, 0, NULL, 0);

	/* Reading an index's expressions evaluates their constant parts. */
	usercode_enter(&scope, table->relation, code_runs_as_owner);
	table_map_indexes(table);
	usercode_leave(&scope);
	MemoryContextSwitchTo(caller);
}

TableState *
table_use(Table *table)
{
	if (table->relation != NULL)
		return table->state;

	if (!table->valid)
	{
		table_enlist(table);
		table->relid = catalog_relation(table->name);
	}

	/* Taking the lock reads invalidations, so a table that is still valid afterwards has not been dropped. */
	LockRelationOid(table->relid, lock_mode);
	table->relation = table->valid ? table_open(table->relid, NoLock) : try_table_open(table->relid, NoLock);
	if (table->relation == NULL)
		catalog_report_damage(table->name);
	table->next_open = open_tables;
	open_tables = table;

	if (!table->valid)
		table_build_state(table);
	return table->state;
}

/* Its table must be open. */
Relation
table_open_index(TableIndex *index)
{
	if (index->relation == NULL)
		index->relation = index_open(index->relid, lock_mode);
	return index->relation;
}

/* The index at this position among the table's index_names. */
Relation
table_index(Table *table, int index)
{
	return table_open_index(table_use(table)->named[index]);
}

/* The open table, as the executor wants it. */
ResultRelInfo *
table_target(Table *table)
{
	table->state->target->ri_RelationDesc = table->relation;
	return table->state->target;
}

static void
table_close_indexes(Table *table, LOCKMODE unlock)
{
	for (int i = 0; i < table->state->count_indexes; i++)
	{
		TableIndex *index = &table->state->indexes[i];

		if (index->relation == NULL)
			continue;

		/* B-trees keep nothing here; what other methods keep is good for one statement. */
		if (!index->is_simple && index->info->ii_AmCache != NULL)
		{
			compat_index_inserts_done(index->relation, index->info);
			table->valid = false;
		}
		index_close(index->relation, unlock);
		index->relation = NULL;
	}
}

void
table_close_all(bool keep_locks)
{
	LOCKMODE unlock = keep_locks ? NoLock : lock_mode;

	for (; open_tables != NULL; open_tables = open_tables->next_open)
	{
		Table *table = open_tables;

		Assert(table->open_scans == 0);
		table_close_indexes(table, unlock);
		table_close(table->relation, unlock);
		table->relation = NULL;
	}
}

/*
 * Begins a call that will open its tables in this mode, and perhaps run their
 * expressions as the owner.  A table still marked open was left by an error,
 * and its slots may point to freed memory.
 */
void
table_begin_call(LOCKMODE mode, bool as_owner)
{
	for (; open_tables != NULL; open_tables = open_tables->next_open)
	{
		open_tables->valid = false;
		open_tables->relation = NULL;
		open_tables->open_scans = 0;
	}
	lock_mode = mode;
	code_runs_as_owner = as_owner;
}
