/*
 * indexing.h
 *     Gives new rows and versions their index entries.  For row.c.
 */
#ifndef FAIRSCHED_INDEXING_H
#define FAIRSCHED_INDEXING_H

#include "compat.h"
#include "store/table.h"

extern void	 indexing_add_simple(Table *table, const ListCell *rows, int count, CmdType command);
extern List *indexing_add_others(Table *table, const void *row, TupleTableSlot *slot, CmdType command,
								 Reindex reindex);

#endif
