/*
 * column.h
 *     Converts between a row's struct and its tuple.  Private to the store.
 */
#ifndef FAIRSCHED_COLUMN_H
#define FAIRSCHED_COLUMN_H

#include "store/table.h"

extern void		 column_load_row(const Table *table, TupleTableSlot *slot, void *row);
extern HeapTuple column_dump_row(const Table *table, const void *row);

#endif
