/*
 * job.c
 *     Jobs, their idempotency keys and their results.
 */
#include "postgres.h"

#include "shared/gaps.h"
#include "store/address.h"
#include "store/catalog.h"
#include "store/dispute.h"
#include "store/expiring.h"
#include "store/job.h"
#include "store/row.h"
#include "store/store.h"
#include "store/table.h"

#define BY_STREAM 1

typedef struct JobKey
{
	ItemPointerData tid;
	const char	   *idempotency_key;
	const char	   *queue;
	Oid				owner;
	int64			job_id;
} JobKey;

const char *const job_end_names[] = {"completed", "failed", "cancelled", NULL};

static const Column job_columns[] = {
	COLUMN(Job, job_id, INT8),
	COLUMN(Job, stream, TEXT),
	COLUMN(Job, stream_index, ORDINAL),
	COLUMN(Job, submitted_at, TIMESTAMP),
	COLUMN(Job, place, INT8),
	COLUMN(Job, cost, FLOAT8),
	COLUMN(Job, owner, ROLE),
	COLUMN_OR_NULL(Job, priority, INT4),
	COLUMN(Job, quorum, INT4),
	COLUMN(Job, copies, INT4),
	COLUMN(Job, spot_checked, BOOL),
	COLUMN(Job, raced, BOOL),
	COLUMN(Job, queue, TEXT),
	COLUMN(Job, payload, JSONB),
	COLUMN_OR_NULL(Job, lease_duration, DURATION),
	COLUMN_OR_NULL(Job, max_attempts, INT4),
	COLUMN(Job, idempotency_key, TEXT),
	COLUMN_OR_NULL(Job, attempts, INT4),
	COLUMN_OR_NULL(Job, failures, INT4),
	COLUMN_OR_NULL(Job, expiries, INT4),
	COLUMN_OR_NULL(Job, rejections, INT4),
	COLUMN(Job, failed_by, INT4_ARRAY),
	COLUMN(Job, lost_by, INT4_ARRAY),
	COLUMN(Job, error, TEXT),
	COLUMN(Job, project, TEXT),
	COLUMN_OR_NULL(Job, project_key, INT4),
	COLUMN_OR_NULL(Job, claims, INT4),
	COLUMN(Job, claim_account, TEXT),
	COLUMN_OR_NULL(Job, claim_node_key, INT4),
	COLUMN_OR_NULL(Job, expires_at, TIMESTAMP),
	COLUMN_OR_NULL(Job, max_runtime, DURATION),
	COLUMN(Job, root_stream, TEXT),
	COLUMN_OR_NULL(Job, root_stream_index, INT8),
	COLUMN(Job, kept_inputs, JSONB),
};

static const Column key_columns[] = {
	COLUMN(JobKey, idempotency_key, TEXT),
	COLUMN(JobKey, queue, TEXT),
	COLUMN(JobKey, owner, ROLE),
	COLUMN(JobKey, job_id, INT8),
};

static const Column result_columns[] = {
	COLUMN(JobResult, job_id, INT8),	COLUMN(JobResult, finished_at, TIMESTAMP),
	COLUMN(JobResult, in_stream, BOOL), COLUMN_OF(JobResult, state, job_end_names),
	COLUMN(JobResult, result, JSONB),	COLUMN(JobResult, error, TEXT),
};

static bool
job_is_in_no_stream(const void *row)
{
	return ((const Job *) row)->stream == NULL;
}

static bool
job_is_success(const void *row)
{
	return ((const JobResult *) row)->state == JOB_COMPLETED;
}

static const Predicate in_stream = {"(stream IS NOT NULL)", job_is_in_no_stream};
static const Predicate unsuccessful = {"((state <> 'completed'::text) AND (NOT in_stream))", job_is_success};

static Table job_records = TABLE_WITH_PREDICATE("job_records", Job, job_columns, in_stream,
												"job_records_pkey", "job_records_stream");
static Table job_keys = TABLE("job_keys", JobKey, key_columns, "job_keys_pkey");
static Table job_results =
	TABLE_WITH_PREDICATE("job_results", JobResult, result_columns, unsuccessful, "job_results_pkey");
static Sequence job_ids = {"job_ids"};

int64
job_next_id(void)
{
	return catalog_next_value(&job_ids);
}

static bool
job_find_key(const Job *job, JobKey *found)
{
	ScanKeyData keys[] = {scan_key_text(1, job->idempotency_key), scan_key_text(2, job->queue)};
	RowScan		scan;
	bool		more;

	scan_begin(&scan, &job_keys, 0, keys, lengthof(keys));
	do
		more = scan_next(&scan, found);
	while (more && found->owner != job->owner);
	scan_end(&scan);
	return more;
}

/* The id of the job that has this one's idempotency key: its own, if the key was free. */
int64
job_claim_key(const Job *job)
{
	JobKey wanted = {.idempotency_key = job->idempotency_key,
					 .queue = job->queue,
					 .owner = job->owner,
					 .job_id = job->job_id};
	JobKey found;

	/* Retention may free the key between the two steps. */
	while (!job_find_key(job, &found))
	{
		if (row_insert_if_new(&job_keys, &wanted))
			return job->job_id;
	}
	return found.job_id;
}

void
job_insert_all(const List *jobs)
{
	row_insert_all(&job_records, jobs);
}

bool
job_find(int64 job_id, Job *job)
{
	return address_find(&job_records, &job_id, job);
}

/* End it with address_end_run(). */
AddressRun
job_begin_run(void)
{
	return address_begin_run(&job_records);
}

/* Tries an address before the index. */
bool
job_find_at(AddressRun run, int64 job_id, ItemPointerData address, Job *job)
{
	return (address_read_in_run(run, address, job) && job->job_id == job_id) || job_find(job_id, job);
}

void
job_scan_stream(RowScan *scan, const char *stream, int64 from_index, int64 before_index)
{
	ScanKeyData keys[] = {scan_key_text(1, stream),
						  scan_key_int8(2, BTGreaterEqualStrategyNumber, from_index),
						  scan_key_int8(2, BTLessStrategyNumber, before_index)};

	scan_begin(scan, &job_records, BY_STREAM, keys, lengthof(keys));
}

/* Afterwards the caller sees all that earlier holders of the lock did. */
bool
job_lock(Job *job, LockWaitPolicy wait)
{
	bool locked = row_lock(&job_records, job, wait);

	store_refresh();
	return locked;
}

/* It cannot be deleted until this transaction ends.  Returns false if it has been. */
bool
job_pin(const Job *job)
{
	return row_pin(&job_records, job);
}

/* For assertions. */
bool
job_is_locked(const Job *job)
{
	return row_is_locked(&job_records, job);
}

void
job_update(Job *job)
{
	Assert(job_is_locked(job));
	address_update(&job_records, job);
}

/* Deletes a finished job with all that belongs to it. */
void
job_delete(const Job *job)
{
	JobResult result;
	JobKey	  key;
	Job		  newest = *job;

	/* The caller may have read the row under an older snapshot than the result. */
	while (!row_delete(&job_records, &newest, LockWaitBlock))
	{
		store_refresh();
		if (!job_find(job->job_id, &newest))
			break;
	}
	if (job_find_result(job->job_id, &result))
		job_delete_result(&result);
	if (job->idempotency_key != NULL && job_find_key(job, &key))
		row_delete(&job_keys, &key, LockWaitBlock);
	if (newest.copies > 1)
		dispute_delete(job->job_id);
	if (job->expires_at != 0)
		expiring_delete_of_job(job->job_id);
}

/* result may be NULL. */
bool
job_find_result(int64 job_id, JobResult *result)
{
	return scan_job(&job_results, job_id, result);
}

RowFate
job_peek_result(int64 job_id, JobResult *result)
{
	return scan_peek(&job_results, job_id, result);
}

/* The primary key is the last defence against finishing a job twice. */
void
job_insert_results(const List *results)
{
	ListCell *cell;

	row_insert_all(&job_results, results);
	foreach(cell, results)
		gaps_note_entry(GAPS_RESULTS, ((const JobResult *) lfirst(cell))->finished_at);
}

void
job_delete_result(const JobResult *result)
{
	row_delete(&job_results, result, LockWaitBlock);
}
