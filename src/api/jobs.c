/*
 * jobs.c
 *     The SQL functions for submitters.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "api/api.h"
#include "bounds.h"
#include "engine/settling/cancel.h"
#include "engine/settling/redo.h"
#include "engine/submitting/alter.h"
#include "engine/submitting/await.h"
#include "engine/submitting/streams.h"
#include "engine/submitting/submit.h"

/* Zero stands for no expiry, so that one instant is taken for the microsecond before it. */
static TimestampTz
jobs_read_expiry(Arg arg)
{
	TimestampTz expires_at = arg_time(arg);

	return !arg.isnull && expires_at == 0 ? -1 : expires_at;
}

static const int64 *
jobs_read_ids(Items items)
{
	int64 *job_ids;

	if (items.items == NULL)
		return NULL;

	job_ids = palloc(items.count * sizeof(int64));
	for (int i = 0; i < items.count; i++)
		job_ids[i] = DatumGetInt64(arg_required(items.items[i]).value);
	return job_ids;
}

static const double *
jobs_read_costs(Arg arg, int payloads)
{
	Items	items = arg_array(arg);
	double *costs;

	if (arg.isnull)
		return NULL;
	if (items.count != payloads)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("costs must have one item for each payload"),
						errdetail("There are %d payloads and %d costs.", payloads, items.count)));

	costs = palloc(items.count * sizeof(double));
	for (int i = 0; i < items.count; i++)
		costs[i] = arg_number(arg_required(items.items[i]), LIMIT_MIN_COST, LIMIT_MAX_COST);
	return costs;
}

/* The arguments that submit_job and submit_jobs share. */
static Submission
jobs_read_options(FunctionCallInfo fcinfo)
{
	Items after_jobs = arg_array(ARG(13, "after_jobs"));

	return (Submission){.queue = arg_required_name(ARG(1, "queue")),
						.priority = DatumGetInt32(arg_required(ARG(2, "priority")).value),
						.cost = arg_number(arg_required(ARG(3, "cost")), LIMIT_MIN_COST, LIMIT_MAX_COST),
						.run_at = arg_time(ARG(4, "run_at")),
						.stream = arg_name(ARG(5, "stream")),
						.lease_duration = arg_lease_duration(ARG(6, "lease_duration")),
						.max_attempts = arg_count(ARG(7, "max_attempts"), PG_INT32_MAX),
						.quorum = arg_count(ARG(8, "quorum"), LIMIT_QUORUM),
						.project = arg_name(ARG(10, "project")),
						.expires_at = jobs_read_expiry(ARG(11, "expires_at")),
						.max_runtime = arg_lease_duration(ARG(12, "max_runtime")),
						.after_jobs = jobs_read_ids(after_jobs),
						.after_jobs_count = after_jobs.count,
						.after_stream = arg_name(ARG(14, "after_stream")),
						.with_inputs = DatumGetBool(arg_required(ARG(15, "with_inputs")).value),
						.first_index = -1};
}

RETIRED_SQL_FUNCTION(submit_job, v1)

SQL_FUNCTION(submit_job, v2)
{
	Datum	   payload = arg_document(arg_required(ARG(0, "payload")));
	Submission submission = jobs_read_options(fcinfo);
	int64	   job_id;

	submission.payloads = &payload;
	submission.count = 1;
	submission.idempotency_key = arg_name(ARG(9, "idempotency_key"));

	call_begin_writing("submit_job()");
	job_id = submit_jobs(&submission)[0].job_id;
	call_end();
	PG_RETURN_INT64(job_id);
}

RETIRED_SQL_FUNCTION(submit_jobs, v1)

SQL_FUNCTION(submit_jobs, v2)
{
	Items	   items = arg_array(arg_required(ARG(0, "payloads")));
	Datum	  *payloads = palloc(items.count * sizeof(Datum));
	Submission submission = jobs_read_options(fcinfo);
	Receipt	  *receipts;

	for (int i = 0; i < items.count; i++)
		payloads[i] = arg_document(arg_required(items.items[i]));
	submission.payloads = payloads;
	submission.count = items.count;
	submission.costs = jobs_read_costs(ARG(16, "costs"), items.count);
	if (!PG_ARGISNULL(9))
		submission.first_index = arg_index(ARG(9, "first_index"));
	if (!PG_ARGISNULL(9) && submission.stream == NULL)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("first_index needs a stream")));

	call_begin_writing("submit_jobs()");
	receipts = submit_jobs(&submission);
	call_end();

	for (int i = 0; i < items.count; i++)
	{
		Datum values[] = {Int32GetDatum(i + 1), Int64GetDatum(receipts[i].job_id),
						  Int64GetDatum(receipts[i].stream_index)};
		bool  nulls[] = {false, receipts[i].job_id == 0, receipts[i].stream_index < 0};

		rows_add(fcinfo, values, nulls, lengthof(values));
	}
	return rows_done(fcinfo);
}

static void
jobs_return_result(const Job *job, const JobResult *result, void *fcinfo)
{
	bool  nulls[5] = {[3] = !result->result};
	Datum values[] = {Int64GetDatum(job->stream_index), Int64GetDatum(job->job_id),
					  CStringGetTextDatum(job_end_names[result->state]), result->result,
					  rows_text(result->error, &nulls[4])};

	rows_add(fcinfo, values, nulls, lengthof(values));
}

/* The first three arguments of results_in_order and await_results. */
static StreamRead
jobs_read_range(FunctionCallInfo fcinfo)
{
	StreamRead read = {arg_required_name(ARG(0, "stream")), .reader = jobs_return_result, .state = fcinfo};

	read.from_index = arg_index(arg_required(ARG(1, "from_index")));
	read.max_rows = arg_count(arg_required(ARG(2, "max_rows")), PG_INT32_MAX);
	return read;
}

SQL_FUNCTION(results_in_order, v1)
{
	StreamRead read = jobs_read_range(fcinfo);

	call_begin_reading();
	streams_read(&read);
	call_end();
	return rows_done(fcinfo);
}

SQL_FUNCTION(await_results, v1)
{
	StreamRead read = jobs_read_range(fcinfo);
	Duration   wait = arg_wait(arg_required(ARG(3, "wait")));

	call_begin_reading();
	await_results(&read, wait);
	call_end();
	return rows_done(fcinfo);
}

/* Begins a call whose first argument is a job. */
static int64
jobs_begin_with_job(FunctionCallInfo fcinfo, const char *function)
{
	int64 job_id = DatumGetInt64(arg_required(ARG(0, "job_id")).value);

	call_begin_writing(function);
	return job_id;
}

static Datum
jobs_end_with(bool result)
{
	call_end();
	return BoolGetDatum(result);
}

SQL_FUNCTION(alter_job, v1)
{
	Alteration alteration = {.sets_priority = !PG_ARGISNULL(1),
							 .priority = PG_GETARG_INT32(1),
							 .sets_run_at = !PG_ARGISNULL(2),
							 .run_at = arg_time(ARG(2, "run_at"))};

	alteration.job_id = jobs_begin_with_job(fcinfo, "alter_job()");
	return jobs_end_with(alter_job(&alteration));
}

SQL_FUNCTION(cancel_job, v1)
{
	return jobs_end_with(cancel_job(jobs_begin_with_job(fcinfo, "cancel_job()")));
}

SQL_FUNCTION(retry_job, v1)
{
	return jobs_end_with(redo_retry(jobs_begin_with_job(fcinfo, "retry_job()")));
}

SQL_FUNCTION(reject_result, v1)
{
	const char *reason = arg_message(ARG(1, "reason"));

	return jobs_end_with(redo_reject(jobs_begin_with_job(fcinfo, "reject_result()"), reason));
}

SQL_FUNCTION(close_stream, v1)
{
	streams_close(arg_begin_writing(fcinfo, "close_stream()", "stream"));
	call_end();
	PG_RETURN_VOID();
}

SQL_FUNCTION(cancel_stream, v1)
{
	int64 cancelled = streams_cancel(arg_begin_writing(fcinfo, "cancel_stream()", "stream"));

	call_end();
	PG_RETURN_INT64(cancelled);
}

SQL_FUNCTION(retry_stream, v1)
{
	int64 retried = streams_retry(arg_begin_writing(fcinfo, "retry_stream()", "stream"));

	call_end();
	PG_RETURN_INT64(retried);
}

SQL_FUNCTION(drop_stream, v1)
{
	streams_drop(arg_begin_writing(fcinfo, "drop_stream()", "stream"));
	call_end();
	PG_RETURN_VOID();
}

SQL_FUNCTION(trim_stream, v1)
{
	int64 before_index = arg_index(arg_required(ARG(1, "before_index")));

	streams_trim(arg_begin_writing(fcinfo, "trim_stream()", "stream"), before_index);
	call_end();
	PG_RETURN_VOID();
}
