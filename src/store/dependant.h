/*
 * dependant.h
 *     The jobs behind barriers, and which of them are blocked.  A job's lock guards its rows.
 */
#ifndef FAIRSCHED_DEPENDANT_H
#define FAIRSCHED_DEPENDANT_H

#include "nodes/pg_list.h"
#include "storage/itemptr.h"

#include "clock.h"

typedef struct BlockedJob
{
	ItemPointerData tid;
	int64			job_id;
	int64			barrier_id;
	TimestampTz		run_at;
	int32			queue_key;
	int32			project_key;
} BlockedJob;

extern void	 dependant_insert_all(const List *jobs, int64 barrier_id);
extern int64 dependant_barrier(int64 job_id);
extern int64 dependant_next(int64 barrier_id, int64 from_job_id);
extern int64 dependant_forget(int64 job_id);

extern void dependant_block_all(const List *blocked);
extern bool dependant_find_blocked(int64 job_id, BlockedJob *blocked);
extern bool dependant_next_blocked(int64 barrier_id, int64 from_job_id, BlockedJob *blocked);
extern void dependant_update_blocked(BlockedJob *blocked);
extern bool dependant_unblock(int64 job_id, BlockedJob *blocked);
extern bool dependant_is_blocked_in_queue(int32 queue_key);
extern bool dependant_is_blocked_in_project(int32 project_key);

#endif
