/*
 * copy.h
 *     The copies of jobs that are ready or scheduled.  Whoever deletes one owns it.
 */
#ifndef FAIRSCHED_COPY_H
#define FAIRSCHED_COPY_H

#include "nodes/lockoptions.h"
#include "storage/itemptr.h"

#include "clock.h"
#include "policy/spans.h"
#include "store/scan.h"

typedef struct Copy
{
	ItemPointerData tid;
	int32			queue_key;
	int32			copy;
	int64			place;
	int64			job_id;
	TimestampTz		ready_at;
	int32			project_key;
	ItemPointerData record; /* a guess, perhaps invalid, at the job's address */
} Copy;

typedef enum CopyState
{
	COPY_SCHEDULED,
	COPY_READY
} CopyState;

/* The ready copies within some spans, in order.  Must stay in place while it is open. */
typedef struct ReadyScan
{
	RowScan		scan;
	bool		open;
	bool		counting;
	int32		queue_key;
	int32		project_key;
	Spans		left;  /* what follows the part that is open */
	Position	until; /* the end of that part */
	int			glance;
	int64		first_place; /* where it began, until it has found a row */
	ScanKeyData members[2];
} ReadyScan;

/* The scheduled copies from some time on, soonest first.  Likewise. */
typedef struct ScheduledScan
{
	RowScan		scan;
	ScanKeyData members[2];
} ScheduledScan;

static inline Position
copy_position(const Copy *copy)
{
	return (Position){copy->place, copy->job_id};
}

static inline Position
copy_due(const Copy *copy)
{
	return (Position){copy->ready_at, copy->job_id};
}

extern void	 copy_insert_all(CopyState state, const List *copies);
extern bool	 copy_delete(CopyState state, const Copy *copy, LockWaitPolicy wait);
extern List *copy_list(CopyState state, int32 queue_key, int32 project_key, Position job);
extern bool	 copy_exists(CopyState state, int32 queue_key);
extern bool	 copy_first_ready(int32 queue_key, int32 from_project_key, Copy *copy);
extern void	 copy_scan_ready(ReadyScan *ready, int32 queue_key, int32 project_key, const Spans *spans,
							 int wanted);
extern bool	 copy_next_ready(ReadyScan *ready, Copy *copy);
extern void	 copy_count_ready(ReadyScan *ready, int32 queue_key, int32 project_key, const Spans *spans);
extern bool	 copy_pass_ready(ReadyScan *ready);
extern void	 copy_end_ready(ReadyScan *ready);
extern void	 copy_scan_scheduled(ScheduledScan *scheduled, int32 queue_key, Position from);
extern bool	 copy_is_scheduled_in_project(int32 project_key);

#endif
