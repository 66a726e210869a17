/*
 * leasing.c
 *     The SQL functions with which a node gets, keeps and returns jobs.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "api/api.h"
#include "bounds.h"
#include "engine/leasing/explain.h"
#include "engine/leasing/grant.h"
#include "engine/leasing/heartbeat.h"
#include "engine/settling/reply.h"
#include "engine/leasing/request.h"

static Datum
leasing_return_jobs(FunctionCallInfo fcinfo, const List *leased)
{
	ListCell *cell;

	foreach(cell, leased)
	{
		const Lease *lease = &((LeasedJob *) lfirst(cell))->lease;
		const Job	*job = ((LeasedJob *) lfirst(cell))->job;
		const char	*stream = job->stream != NULL ? job->stream : job->root_stream;
		int64		 index = job->stream != NULL ? job->stream_index : job->root_stream_index;
		bool		 nulls[10] = {[9] = stream == NULL};
		Datum		 values[] = {UUIDPGetDatum(&lease->lease_id),	   Int64GetDatum(lease->job_id),
								 CStringGetTextDatum(lease->queue),	   job->payload,
								 Int32GetDatum(lease->attempt),		   Float8GetDatum(lease->cost),
								 TimestampTzGetDatum(lease->deadline), clock_interval(lease->lease_duration),
								 rows_text(stream, &nulls[8]),		   Int64GetDatum(index)};

		rows_add(fcinfo, values, nulls, lengthof(values));
	}
	call_end();
	return rows_done(fcinfo);
}

SQL_FUNCTION(lease_next_job, v1)
{
	Request request = {.node_id = arg_required_name(ARG(0, "node_id")),
					   .max_jobs = 1,
					   .queues = list_make1((void *) arg_required_name(ARG(1, "queue"))),
					   .wait = arg_wait(arg_required(ARG(2, "wait")))};

	call_begin_writing("lease_next_job()");
	return leasing_return_jobs(fcinfo, request_lease(&request));
}

static bool
leasing_lists(const List *names, const char *name)
{
	ListCell *cell;

	foreach(cell, names)
	{
		if (strcmp(lfirst(cell), name) == 0)
			return true;
	}
	return false;
}

static List *
leasing_read_queues(Arg arg, int limit)
{
	Items items = arg_array(arg);
	List *names = NIL;

	if (!arg.isnull && items.count == 0)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("queues must not be empty")));

	for (int i = 0; i < items.count; i++)
	{
		const char *name = arg_required_name(items.items[i]);

		if (!leasing_lists(names, name))
			names = lappend(names, (void *) name);
		if (list_length(names) > limit)
			ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
							errmsg("a request may name %d queues at most, or %d if it waits",
								   LIMIT_REQUEST_QUEUES, LIMIT_WAIT_QUEUES)));
		CHECK_FOR_INTERRUPTS();
	}
	return names;
}

SQL_FUNCTION(lease_jobs, v1)
{
	Request request = {.node_id = arg_required_name(ARG(0, "node_id")),
					   .max_jobs = arg_count(arg_required(ARG(1, "max_jobs")), PG_INT32_MAX),
					   .wait = arg_wait(arg_required(ARG(3, "wait")))};

	request.max_jobs = Min(request.max_jobs, LIMIT_BATCH_ITEMS);
	request.queues =
		leasing_read_queues(ARG(2, "queues"), request.wait > 0 ? LIMIT_WAIT_QUEUES : LIMIT_REQUEST_QUEUES);
	call_begin_writing("lease_jobs()");
	return leasing_return_jobs(fcinfo, request_lease(&request));
}

SQL_FUNCTION(held_leases, v1)
{
	const char *node_id = arg_required_name(ARG(0, "node_id"));

	call_begin_reading();
	return leasing_return_jobs(fcinfo, heartbeat_held(node_id));
}

SQL_FUNCTION(heartbeat, v1)
{
	Items	  lease_ids = arg_array(ARG(1, "lease_ids"));
	Heartbeat heartbeat = {.node_id = arg_required_name(ARG(0, "node_id")),
						   .all_leases = PG_ARGISNULL(1),
						   .lease_ids = arg_lease_ids(lease_ids),
						   .count = lease_ids.count,
						   .reports_health = !PG_ARGISNULL(2),
						   .healthy = !PG_ARGISNULL(2) && PG_GETARG_BOOL(2)};
	List	 *extended;
	ListCell *cell;

	call_begin_writing("heartbeat()");
	extended = heartbeat_beat(&heartbeat);
	foreach(cell, extended)
	{
		const Lease *lease = lfirst(cell);
		Datum		 values[] = {UUIDPGetDatum(&lease->lease_id), TimestampTzGetDatum(lease->deadline)};
		bool		 nulls[2] = {0};

		rows_add(fcinfo, values, nulls, lengthof(values));
	}
	call_end();
	return rows_done(fcinfo);
}

/* For the functions whose first argument is one lease. */
static Datum
leasing_end_one(FunctionCallInfo fcinfo, const char *function, Outcome outcome, Reply reply)
{
	reply.lease_id = *DatumGetUUIDP(arg_required(ARG(0, "lease_id")).value);
	call_begin_writing(function);
	reply_end_leases(&reply, 1, outcome);
	call_end();
	PG_RETURN_BOOL(reply.accepted);
}

SQL_FUNCTION(complete_job, v1)
{
	return leasing_end_one(fcinfo, "complete_job()", OUTCOME_COMPLETED,
						   (Reply){.result = arg_document(ARG(1, "result"))});
}

RETIRED_SQL_FUNCTION(fail_job, v1)

SQL_FUNCTION(fail_job, v2)
{
	return leasing_end_one(
		fcinfo, "fail_job()", OUTCOME_FAILED,
		(Reply){.error = arg_error(ARG(1, "error")), .permanent = !PG_ARGISNULL(2) && PG_GETARG_BOOL(2)});
}

SQL_FUNCTION(release_job, v1)
{
	return leasing_end_one(fcinfo, "release_job()", OUTCOME_RELEASED, (Reply){.error = NULL});
}

SQL_FUNCTION(complete_jobs, v1)
{
	Items	   items = arg_array(arg_required(ARG(0, "lease_ids")));
	Items	   results = arg_array(ARG(1, "results"));
	pg_uuid_t *lease_ids = arg_lease_ids(items);
	Reply	  *replies = palloc(items.count * sizeof(Reply));

	if (!PG_ARGISNULL(1) && results.count != items.count)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("lease_ids has %d items, but results has %d", items.count, results.count)));
	for (int i = 0; i < items.count; i++)
		replies[i] = (Reply){lease_ids[i], i < results.count ? arg_document(results.items[i]) : (Datum) 0};

	call_begin_writing("complete_jobs()");
	reply_end_leases(replies, items.count, OUTCOME_COMPLETED);
	call_end();

	for (int i = 0; i < items.count; i++)
	{
		Datum values[] = {UUIDPGetDatum(&lease_ids[i]), BoolGetDatum(replies[i].accepted),
						  CStringGetTextDatum(replies[i].reason)};
		bool  nulls[3] = {0};

		rows_add(fcinfo, values, nulls, lengthof(values));
	}
	return rows_done(fcinfo);
}

static Datum
leasing_return_explanation(FunctionCallInfo fcinfo, const Explanation *explanation)
{
	bool  no_turn = !explanation->has_turn;
	bool  nulls[8] = {[3] = no_turn, [4] = no_turn, [5] = no_turn};
	Datum values[] = {BoolGetDatum(explanation->would_lease),	 CStringGetTextDatum(explanation->reason),
					  Float8GetDatum(explanation->weight),		 Float8GetDatum(explanation->standing),
					  Int64GetDatum(explanation->place_in_line), Int64GetDatum(explanation->owed_ahead),
					  clock_interval(explanation->retry_after),	 rows_text(explanation->detail, &nulls[7])};

	return rows_single(fcinfo, values, nulls, lengthof(values));
}

SQL_FUNCTION(explain_lease, v1)
{
	const char *node_id = arg_required_name(ARG(0, "node_id"));
	const char *queue = arg_name(ARG(1, "queue"));
	Explanation explanation;

	call_begin_reading();
	explanation = explain_request(node_id, queue);
	call_end();
	return leasing_return_explanation(fcinfo, &explanation);
}
