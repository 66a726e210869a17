/*
 * compat.h
 *     Every difference between the supported versions of PostgreSQL.
 */
#ifndef FAIRSCHED_COMPAT_H
#define FAIRSCHED_COMPAT_H

#include "access/genam.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "parser/parse_relation.h"
#include "storage/bufmgr.h"

#if PG_VERSION_NUM < 150001
#error "fairsched needs PostgreSQL 15.1 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#if PG_VERSION_NUM >= 180000
#define COMPAT_NORETURN pg_noreturn
#else
#define COMPAT_NORETURN pg_attribute_noreturn()
#endif

static inline IndexScanDesc
compat_index_beginscan(Relation table, Relation index, Snapshot snapshot, int nkeys)
{
#if PG_VERSION_NUM >= 180000
	return index_beginscan(table, index, snapshot, NULL, nkeys, 0);
#else
	return index_beginscan(table, index, snapshot, nkeys, 0);
#endif
}

static inline void
compat_index_inserts_done(Relation index, IndexInfo *info)
{
#if PG_VERSION_NUM >= 170000
	index_insert_cleanup(index, info);
#endif
}

/* Which indexes need an entry for a new row or version. */
typedef enum Reindex
{
	REINDEX_NOTHING,
	REINDEX_SUMMARIES,
	REINDEX_EVERYTHING
} Reindex;

/* Returns the deferrable indexes in which the row may conflict. */
static inline List *
compat_index_row(ResultRelInfo *target, TupleTableSlot *slot, EState *estate, bool update, Reindex reindex)
{
#if PG_VERSION_NUM >= 160000
	return ExecInsertIndexTuples(target, slot, estate, update, false, NULL, NIL,
								 reindex == REINDEX_SUMMARIES);
#else
	return ExecInsertIndexTuples(target, slot, estate, update, false, NULL, NIL);
#endif
}

/* Makes this table, locked for writing, the executor's only one.  Returns where its updated columns are kept. */
static inline Bitmapset **
compat_init_range_table(EState *estate, Relation table)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);
#if PG_VERSION_NUM >= 160000
	List			  *permissions = NIL;
	RTEPermissionInfo *permission;
#endif

	entry->rtekind = RTE_RELATION;
	entry->relid = RelationGetRelid(table);
	entry->relkind = table->rd_rel->relkind;
	entry->rellockmode = RowExclusiveLock;
#if PG_VERSION_NUM >= 160000
	permission = addRTEPermissionInfo(&permissions, entry);
#if PG_VERSION_NUM >= 180000
	ExecInitRangeTable(estate, list_make1(entry), permissions, bms_make_singleton(1));
#else
	ExecInitRangeTable(estate, list_make1(entry), permissions);
#endif
	return &permission->updatedCols;
#else
	ExecInitRangeTable(estate, list_make1(entry));
	return &entry->updatedCols;
#endif
}

/* Updates a row that cannot be changed concurrently. */
static inline Reindex
compat_update_row(Relation table, ItemPointer tid, TupleTableSlot *slot)
{
#if PG_VERSION_NUM >= 160000
	TU_UpdateIndexes indexes;

	simple_table_tuple_update(table, tid, slot, InvalidSnapshot, &indexes);
	return indexes == TU_All ? REINDEX_EVERYTHING : indexes == TU_None ? REINDEX_NOTHING : REINDEX_SUMMARIES;
#else
	bool indexes;

	simple_table_tuple_update(table, tid, slot, InvalidSnapshot, &indexes);
	return indexes ? REINDEX_EVERYTHING : REINDEX_NOTHING;
#endif
}

#endif
