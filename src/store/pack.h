/*
 * pack.h
 *     Forms a tuple from its row's struct.  Private to the store.
 */
#ifndef FAIRSCHED_PACK_H
#define FAIRSCHED_PACK_H

#include "store/table.h"

extern HeapTuple pack_row(const Table *table, const void *row);

#endif
