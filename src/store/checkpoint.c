/*
 * checkpoint.c
 *     How far the leases of unfinished jobs have come.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "store/checkpoint.h"
#include "store/row.h"
#include "store/table.h"

static const Column columns[] = {
	COLUMN(Checkpoint, job_id, INT8),
	COLUMN(Checkpoint, assignment_id, INT8),
	{"progress", offsetof(Checkpoint, progress), NULL, COLUMN_DATUM, FLOAT8OID},
	COLUMN(Checkpoint, mixed, BOOL),
	COLUMN(Checkpoint, account, TEXT),
	COLUMN(Checkpoint, checkpoint, JSONB),
};

static Table checkpoints = TABLE("checkpoints", Checkpoint, columns, "checkpoints_pkey");

/* NULL if it has none. */
Checkpoint *
checkpoint_of_lease(const Lease *lease)
{
	ScanKeyData keys[] = {scan_key_int8(1, BTEqualStrategyNumber, lease->job_id),
						  scan_key_int8(2, BTEqualStrategyNumber, lease->assignment_id)};
	List	   *rows = lease->has_checkpoint ? scan_list(&checkpoints, 0, keys, lengthof(keys), 1) : NIL;

	return rows == NIL ? NULL : linitial(rows);
}

/* In the order of their leases. */
List *
checkpoint_list_of_job(int64 job_id)
{
	return scan_jobs(&checkpoints, &job_id, 1);
}

void
checkpoint_insert(Checkpoint *checkpoint)
{
	row_insert(&checkpoints, checkpoint);
}

void
checkpoint_update(Checkpoint *checkpoint)
{
	row_update(&checkpoints, checkpoint);
}

void
checkpoint_delete(const Checkpoint *checkpoint)
{
	row_delete(&checkpoints, checkpoint, LockWaitBlock);
}

/* For a job that has no open lease. */
void
checkpoint_delete_of_job(int64 job_id)
{
	List	 *rows = checkpoint_list_of_job(job_id);
	ListCell *cell;

	foreach(cell, rows)
		checkpoint_delete(lfirst(cell));
	list_free_deep(rows);
}
