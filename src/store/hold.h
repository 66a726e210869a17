/*
 * hold.h
 *     Sees who is changing rows, or waits for them, without taking the rows.
 */
#ifndef FAIRSCHED_HOLD_H
#define FAIRSCHED_HOLD_H

#include "executor/tuptable.h"
#include "nodes/pg_list.h"

struct Table;

extern bool hold_is_free(HeapTuple tuple, Buffer buffer);
extern bool hold_slot_is_free(TupleTableSlot *slot);
extern void hold_await_writers(struct Table *table, const List *rows);

#endif
