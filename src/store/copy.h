/*
 * copy.h
 *     The copies of jobs that are ready or scheduled.  Whoever deletes one owns it.
 */
#ifndef FAIRSCHED_COPY_H
#define FAIRSCHED_COPY_H

#include "nodes/lockoptions.h"
#include "storage/itemptr.h"

#include "shared/backlog.h"
#include "store/scan.h"

typedef struct Copy
{
	ItemPointerData tid;
	int32			queue_key;
	int32			copy;
	int64			place;
	int64			job_id;
	TimestampTz		ready_at;
	ItemPointerData record; /* a guess, perhaps invalid, at the job's address */
} Copy;

typedef enum CopyState
{
	COPY_SCHEDULED,
	COPY_READY
} CopyState;

/* Must stay in place while it is open. */
typedef struct ReadyScan
{
	RowScan		scan;
	int32		queue_key;
	Position	start;	  /* of the scan without a bound */
	bool		glancing; /* which is yet to begin */
	ScanKeyData members[2];
} ReadyScan;

extern void	 copy_insert_all(CopyState state, const List *copies);
extern bool	 copy_delete(CopyState state, const Copy *copy, LockWaitPolicy wait);
extern List *copy_list(CopyState state, int32 queue_key, Position job);
extern bool	 copy_exists(CopyState state, int32 queue_key);
extern void	 copy_scan_ready(ReadyScan *ready, int32 queue_key, Position start, int wanted);
extern bool	 copy_next_ready(ReadyScan *ready, Copy *copy);
extern void	 copy_scan_scheduled(RowScan *scan, int32 queue_key);

#endif
