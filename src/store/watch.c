/*
 * watch.c
 *     The leases that get a backup if they run for too long.
 *
 * When a lease becomes a straggler depends on a usual time that keeps changing, so no
 * index can hold that order.  But within one kind it is nearly the order of age.
 */
#include "postgres.h"

#include <math.h>

#include "shared/board.h"
#include "shared/lookout.h"
#include "store/row.h"
#include "store/table.h"
#include "store/watch.h"

#define BY_AGE 1

/* A kind is a project's key, and below it the grade of the cost, with that of 1 in the middle. */
#define GRADES				65536
#define GRADE_OF_ONE		32768
#define GRADES_PER_DOUBLING 4.0

static const Column columns[] = {
	COLUMN(Watch, job_id, INT8),		   COLUMN(Watch, assignment_id, INT8), COLUMN(Watch, kind, INT8),
	COLUMN(Watch, assigned_at, TIMESTAMP), COLUMN(Watch, cost, FLOAT8),		   COLUMN(Watch, queue_key, INT4),
	COLUMN(Watch, node_key, INT4),		   COLUMN(Watch, account, TEXT),
};

static Table watched_leases =
	TABLE("watched_leases", Watch, columns, "watched_leases_pkey", "watched_leases_age");

int32
watch_project_key(const Watch *watch)
{
	return (int32) (watch->kind / GRADES);
}

/* Of any lease of its kind. */
double
watch_least_cost(const Watch *watch)
{
	return Min(exp2((double) (watch->kind % GRADES - GRADE_OF_ONE) / GRADES_PER_DOUBLING), watch->cost);
}

void
watch_insert(int32 queue_key, const Lease *lease, const Policy *policy)
{
	int64 grade = GRADE_OF_ONE + (int64) floor(log2(lease->cost) * GRADES_PER_DOUBLING);
	Watch watch = {.job_id = lease->job_id,
				   .assignment_id = lease->assignment_id,
				   .kind = (int64) lease->project_key * GRADES + grade,
				   .assigned_at = lease->assigned_at,
				   .cost = lease->cost,
				   .queue_key = queue_key,
				   .node_key = lease->node_key,
				   .account = lease->account};

	Assert(lease->may_race);
	row_insert(&watched_leases, &watch);
	lookout_note_watch(board_find(queue_key), policy,
					   (Run){lease->project_key, lease->cost, lease->assigned_at});
}

/* Kind by kind, and the oldest of each first. */
void
watch_scan(RowScan *scan, int32 queue_key, int64 from_kind)
{
	ScanKeyData keys[] = {scan_key_int4(1, BTEqualStrategyNumber, queue_key),
						  scan_key_int8(2, BTGreaterEqualStrategyNumber, from_kind)};

	scan_begin(scan, &watched_leases, BY_AGE, keys, lengthof(keys));
}

void
watch_delete_of_job(int64 job_id)
{
	Watch watch;

	if (scan_job(&watched_leases, job_id, &watch))
		row_delete(&watched_leases, &watch, LockWaitBlock);
}
