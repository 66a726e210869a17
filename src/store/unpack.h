/*
 * unpack.h
 *     Reads a tuple into its row's struct.  Private to the store.
 */
#ifndef FAIRSCHED_UNPACK_H
#define FAIRSCHED_UNPACK_H

#include "store/table.h"

extern void unpack_tuple(const Table *table, HeapTuple tuple, void *row);
extern void unpack_row(const Table *table, TupleTableSlot *slot, void *row);

#endif
