/*
 * copy.c
 *     The copies of jobs that are ready or scheduled.
 *
 * Every change is reported to shared/backlog.c, whose hints depend on it.
 */
#include "postgres.h"

#include "utils/fmgroids.h"

#include "store/copy.h"
#include "store/row.h"
#include "store/table.h"

#define BY_DUE_TIME 1

/* About how many rows other backends take between one scan and the next. */
#define GLANCE_JOBS 12

static const Column columns[] = {
	COLUMN(Copy, queue_key, INT4), COLUMN(Copy, copy, INT4),		  COLUMN(Copy, place, INT8),
	COLUMN(Copy, job_id, INT8),	   COLUMN(Copy, ready_at, TIMESTAMP), COLUMN(Copy, record, ADDRESS),
};

static Table tables[] = {
	[COPY_SCHEDULED] = TABLE("scheduled_jobs", Copy, columns, "scheduled_jobs_pkey", "scheduled_jobs_due"),
	[COPY_READY] = TABLE("ready_jobs", Copy, columns, "ready_jobs_pkey"),
};

static bool met_a_batch;

void
copy_insert_all(CopyState state, const List *copies)
{
	ListCell *cell;

	foreach(cell, copies)
	{
		const Copy *copy = lfirst(cell);

		if (state == COPY_READY)
			backlog_note_ready(copy->queue_key, (Position){copy->place, copy->job_id});
		else
			backlog_note_scheduled(copy->queue_key, copy->ready_at);
	}
	row_insert_all(&tables[state], copies);
}

bool
copy_delete(CopyState state, const Copy *copy, LockWaitPolicy wait)
{
	if (!row_delete(&tables[state], copy, wait))
		return false;
	backlog_note_removed(copy->queue_key, state == COPY_READY);
	return true;
}

/* The copies of one job. */
List *
copy_list(CopyState state, int32 queue_key, Position job)
{
	ScanKeyData keys[] = {scan_key_int4(1, BTEqualStrategyNumber, queue_key),
						  scan_key_int8(2, BTEqualStrategyNumber, job.place),
						  scan_key_int8(3, BTEqualStrategyNumber, job.job_id)};

	if (state == COPY_SCHEDULED)
		return scan_jobs(&tables[state], &job.job_id, 1);
	return scan_list(&tables[state], 0, keys, lengthof(keys), PG_INT32_MAX);
}

bool
copy_exists(CopyState state, int32 queue_key)
{
	ScanKeyData key = scan_key_int4(1, BTEqualStrategyNumber, queue_key);

	return scan_first(&tables[state], state == COPY_READY ? 0 : BY_DUE_TIME, &key, 1, NULL);
}

/* WHERE queue_key = $1 AND (place, job_id) >= start.  access/skey.h describes row comparisons. */
static void
copy_scan_onwards(ReadyScan *ready)
{
	ScanKeyData keys[2] = {scan_key_int4(1, BTEqualStrategyNumber, ready->queue_key),
						   {.sk_flags = SK_ROW_HEADER,
							.sk_attno = 2,
							.sk_strategy = BTGreaterEqualStrategyNumber,
							.sk_argument = PointerGetDatum(ready->members)}};

	ScanKeyEntryInitialize(&ready->members[0], SK_ROW_MEMBER, 2, BTGreaterEqualStrategyNumber, InvalidOid,
						   InvalidOid, F_BTINT8CMP, Int64GetDatum(ready->start.place));
	ScanKeyEntryInitialize(&ready->members[1], SK_ROW_MEMBER | SK_ROW_END, 3, BTGreaterEqualStrategyNumber,
						   InvalidOid, InvalidOid, F_BTINT8CMP, Int64GetDatum(ready->start.job_id));
	ready->glancing = false;
	scan_begin(&ready->scan, &tables[COPY_READY], 0, keys, lengthof(keys));
}

/* The next few jobs of the same place.  Moves the start past them. */
static void
copy_scan_glance(ReadyScan *ready, int count)
{
	ScanKeyData keys[] = {scan_key_int4(1, BTEqualStrategyNumber, ready->queue_key),
						  scan_key_int8(2, BTEqualStrategyNumber, ready->start.place),
						  scan_key_int8(3, BTGreaterEqualStrategyNumber, ready->start.job_id),
						  scan_key_int8(3, BTLessStrategyNumber, ready->start.job_id + count)};

	ready->glancing = true;
	ready->start.job_id += count;
	scan_begin(&ready->scan, &tables[COPY_READY], 0, keys, lengthof(keys));
}

/*
 * A B-tree scan tests every entry up to its bound or the end of the page before
 * it returns the first.  Jobs that were submitted together share a place and
 * have close ids, so while the last scan met such jobs, this one begins with a
 * tight bound.
 */
void
copy_scan_ready(ReadyScan *ready, int32 queue_key, Position start, int wanted)
{
	ready->queue_key = queue_key;
	ready->start = start;
	if (met_a_batch && wanted < GLANCE_JOBS)
		copy_scan_glance(ready, wanted + GLANCE_JOBS);
	else
		copy_scan_onwards(ready);
}

bool
copy_next_ready(ReadyScan *ready, Copy *copy)
{
	bool found = scan_next(&ready->scan, copy);

	if (!found && ready->glancing)
	{
		scan_end(&ready->scan);
		copy_scan_onwards(ready);
		found = scan_next(&ready->scan, copy);
	}
	met_a_batch = found && copy->place == ready->start.place;
	return found;
}

/* Soonest first. */
void
copy_scan_scheduled(RowScan *scan, int32 queue_key)
{
	ScanKeyData key = scan_key_int4(1, BTEqualStrategyNumber, queue_key);

	scan_begin(scan, &tables[COPY_SCHEDULED], BY_DUE_TIME, &key, 1);
}
