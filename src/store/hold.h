/*
 * hold.h
 *     Waits for those who are changing rows, without taking the rows.
 */
#ifndef FAIRSCHED_HOLD_H
#define FAIRSCHED_HOLD_H

#include "nodes/pg_list.h"

struct Table;

extern void hold_await_writers(struct Table *table, const List *rows);

#endif
