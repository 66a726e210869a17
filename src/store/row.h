/*
 * row.h
 *     Inserts, locks, updates and deletes rows.
 */
#ifndef FAIRSCHED_ROW_H
#define FAIRSCHED_ROW_H

#include "nodes/lockoptions.h"
#include "nodes/pg_list.h"

struct Table;

extern void row_insert(struct Table *table, void *row);
extern void row_insert_all(struct Table *table, const List *rows);
extern bool row_insert_if_new(struct Table *table, const void *row);
extern bool row_lock(struct Table *table, void *row, LockWaitPolicy wait);
extern bool row_pin(struct Table *table, const void *row);
extern bool row_is_locked(struct Table *table, const void *row);
extern void row_update(struct Table *table, void *row);
extern bool row_delete(struct Table *table, const void *row, LockWaitPolicy wait);

#endif
