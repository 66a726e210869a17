/*
 * dependant.c
 *     The tables "dependants" and "blocked_jobs".
 */
#include "postgres.h"

#include "store/dependant.h"
#include "store/job.h"
#include "store/row.h"
#include "store/sift.h"
#include "store/table.h"

#define BY_BARRIER 1

typedef struct Dependant
{
	ItemPointerData tid;
	int64			job_id;
	int64			barrier_id;
} Dependant;

static const Column dependant_columns[] = {COLUMN(Dependant, job_id, INT8),
										   COLUMN(Dependant, barrier_id, INT8)};

static const Column blocked_columns[] = {
	COLUMN(BlockedJob, job_id, INT8),	   COLUMN(BlockedJob, barrier_id, INT8),
	COLUMN(BlockedJob, run_at, TIMESTAMP), COLUMN(BlockedJob, queue_key, INT4),
	COLUMN(BlockedJob, project_key, INT4),
};

static Table dependants =
	TABLE("dependants", Dependant, dependant_columns, "dependants_pkey", "dependants_barrier");
static Table blocked_jobs =
	TABLE("blocked_jobs", BlockedJob, blocked_columns, "blocked_jobs_pkey", "blocked_jobs_barrier");

/* Takes a list of Job. */
void
dependant_insert_all(const List *jobs, int64 barrier_id)
{
	List	 *rows = NIL;
	ListCell *cell;

	foreach(cell, jobs)
	{
		Dependant *row = palloc(sizeof(Dependant));

		*row = (Dependant){.job_id = ((const Job *) lfirst(cell))->job_id, .barrier_id = barrier_id};
		rows = lappend(rows, row);
	}
	row_insert_all(&dependants, rows);
}

/* 0 for a job without dependencies. */
int64
dependant_barrier(int64 job_id)
{
	Dependant row;

	return scan_job(&dependants, job_id, &row) ? row.barrier_id : 0;
}

static bool
dependant_first_behind(Table *table, int64 barrier_id, int64 from_job_id, void *row)
{
	ScanKeyData keys[] = {scan_key_int8(1, BTEqualStrategyNumber, barrier_id),
						  scan_key_int8(2, BTGreaterEqualStrategyNumber, from_job_id)};

	return scan_first(table, BY_BARRIER, keys, lengthof(keys), row);
}

/* The first job, from this one on, that is behind a barrier; 0 if there is none. */
int64
dependant_next(int64 barrier_id, int64 from_job_id)
{
	Dependant row;

	return dependant_first_behind(&dependants, barrier_id, from_job_id, &row) ? row.job_id : 0;
}

/* For any job that has been deleted.  Returns the barrier that it was behind, or 0. */
int64
dependant_forget(int64 job_id)
{
	Dependant row;

	return scan_job(&dependants, job_id, &row) && row_delete(&dependants, &row, LockWaitBlock)
			   ? row.barrier_id
			   : 0;
}

/* Takes a list of BlockedJob. */
void
dependant_block_all(const List *blocked)
{
	row_insert_all(&blocked_jobs, blocked);
}

/* blocked may be NULL, here and below. */
bool
dependant_find_blocked(int64 job_id, BlockedJob *blocked)
{
	return scan_job(&blocked_jobs, job_id, blocked);
}

bool
dependant_next_blocked(int64 barrier_id, int64 from_job_id, BlockedJob *blocked)
{
	return dependant_first_behind(&blocked_jobs, barrier_id, from_job_id, blocked);
}

void
dependant_update_blocked(BlockedJob *blocked)
{
	row_update(&blocked_jobs, blocked);
}

/* Returns false if the job was not blocked.  Otherwise the caller must give it copies or finish it. */
bool
dependant_unblock(int64 job_id, BlockedJob *blocked)
{
	BlockedJob row;

	if (!dependant_find_blocked(job_id, &row) || !row_delete(&blocked_jobs, &row, LockWaitBlock))
		return false;
	if (blocked != NULL)
		*blocked = row;
	return true;
}

bool
dependant_is_blocked_in_queue(int32 queue_key)
{
	return sift_has_int4(&blocked_jobs, "queue_key", queue_key);
}

bool
dependant_is_blocked_in_project(int32 project_key)
{
	return sift_has_int4(&blocked_jobs, "project_key", project_key);
}
