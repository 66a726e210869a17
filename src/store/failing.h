/*
 * failing.h
 *     The table "failing_projects".
 */
#ifndef FAIRSCHED_FAILING_H
#define FAIRSCHED_FAILING_H

#include "nodes/pg_list.h"
#include "storage/itemptr.h"

#include "clock.h"

typedef struct FailingRow
{
	ItemPointerData tid;
	const char	   *queue;
	int32			project_key;
	const char	   *project;
	TimestampTz		since;
	TimestampTz		ended_at; /* 0 while it is failing */
} FailingRow;

extern FailingRow *failing_find(const char *queue, int32 project_key);
extern List		  *failing_list(void);
extern bool		   failing_any_exists(void);

/* A writer takes the lock, and then reads the row. */
extern bool failing_try_lock(const char *queue, int32 project_key);
extern void failing_insert(FailingRow *row);
extern void failing_update(FailingRow *row);
extern void failing_delete(const FailingRow *row);

#endif
