/*
 * expiring.c
 *     The jobs that have an expires_at, in the order of that time.
 */
#include "postgres.h"

#include "store/expiring.h"
#include "store/row.h"
#include "store/scan.h"
#include "store/table.h"

#define BY_TIME 1

static const Column columns[] = {COLUMN(Expiring, job_id, INT8), COLUMN(Expiring, expires_at, TIMESTAMP)};

static Table expiring_jobs =
	TABLE("expiring_jobs", Expiring, columns, "expiring_jobs_pkey", "expiring_jobs_due");

void
expiring_insert(int64 job_id, TimestampTz expires_at)
{
	row_insert(&expiring_jobs, &(Expiring){.job_id = job_id, .expires_at = expires_at});
	gaps_note_entry(GAPS_EXPIRIES, expires_at);
}

List *
expiring_walk(Walk *walk)
{
	return walk_rows(walk, &expiring_jobs, BY_TIME, GAPS_EXPIRIES);
}

bool
expiring_any_may_be_before(TimestampTz time)
{
	return walk_may_find_any_before(&expiring_jobs, BY_TIME, time);
}

void
expiring_try_delete(const Expiring *expiring)
{
	row_delete(&expiring_jobs, expiring, LockWaitSkip);
}

void
expiring_delete_of_job(int64 job_id)
{
	Expiring expiring;

	if (scan_job(&expiring_jobs, job_id, &expiring))
		row_delete(&expiring_jobs, &expiring, LockWaitBlock);
}
