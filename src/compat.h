/*
 * compat.h
 *     Every difference between the supported versions of PostgreSQL.
 */
#ifndef FAIRSCHED_COMPAT_H
#define FAIRSCHED_COMPAT_H

#include "access/genam.h"
#include "access/tableam.h"
#include "executor/executor.h"

#if PG_VERSION_NUM < 150001
#error "fairsched needs PostgreSQL 15.1 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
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

/* Indexes a row that was just inserted. */
static inline void
compat_index_row(ResultRelInfo *target, TupleTableSlot *slot, EState *estate)
{
#if PG_VERSION_NUM >= 160000
	ExecInsertIndexTuples(target, slot, estate, false, false, NULL, NIL, false);
#else
	ExecInsertIndexTuples(target, slot, estate, false, false, NULL, NIL);
#endif
}

/* Updates a row that cannot be changed concurrently, and the indexes that need it. */
static inline void
compat_update_row(ResultRelInfo *target, ItemPointer tid, TupleTableSlot *slot, EState *estate)
{
#if PG_VERSION_NUM >= 160000
	TU_UpdateIndexes reindex;

	simple_table_tuple_update(target->ri_RelationDesc, tid, slot, InvalidSnapshot, &reindex);
	if (reindex != TU_None)
		ExecInsertIndexTuples(target, slot, estate, true, false, NULL, NIL, reindex == TU_Summarizing);
#else
	bool reindex;

	simple_table_tuple_update(target->ri_RelationDesc, tid, slot, InvalidSnapshot, &reindex);
	if (reindex)
		ExecInsertIndexTuples(target, slot, estate, true, false, NULL, NIL);
#endif
}

#endif
